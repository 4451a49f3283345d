/** What long work reports while it runs. `task` is a short phrase, such as "Building the image". */
export type ProgressEvent =
  | { kind: "start"; task: string }
  | { kind: "end"; task: string; ok: boolean }
  /** A passing detail: shown beside the spinner, dropped where there is no terminal. */
  | { kind: "detail"; task: string; text: string }
  | { kind: "amount"; task: string; done: number; total: number; unit?: "bytes" }
  /** A line that stays on the screen. */
  | { kind: "note" | "warning"; text: string };

/** Accepted by every function that takes a while. */
export interface WorkOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((event: ProgressEvent) => void) | undefined;
}

export async function withProgress<T>({ onProgress }: WorkOptions, task: string, work: () => Promise<T>): Promise<T> {
  onProgress?.({ kind: "start", task });
  let ok = false;
  try {
    const result = await work();
    ok = true;
    return result;
  } finally {
    onProgress?.({ kind: "end", task, ok });
  }
}
