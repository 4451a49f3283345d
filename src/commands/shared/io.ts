import type { WorkOptions } from "../../support/progress.js";

/** A command's view of the outside. Pass it as the `WorkOptions` of a library call. */
export interface Io extends WorkOptions {
  /** Aborted by SIGINT, SIGTERM or SIGHUP. */
  readonly signal: AbortSignal;
  readonly onProgress: NonNullable<WorkOptions["onProgress"]>;
  /** Whether a person can answer a prompt. */
  readonly interactive: boolean;
  /** Writes a result, and a line end, to stdout. */
  print(text: string): void;
  setExitCode(code: number): void;
}
