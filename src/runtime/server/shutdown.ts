import type { Sessions } from "./sessions.js";
import type { Sockets } from "./sockets.js";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
const FORCED_EXIT_CODE = 1;

/** Waits for some work, but no longer than this. */
export function within(limitMs: number, work: Promise<unknown>): Promise<unknown> {
  let timer: NodeJS.Timeout;
  const limit = new Promise((resolve) => {
    timer = setTimeout(resolve, limitMs);
  });
  return Promise.race([work, limit]).finally(() => clearTimeout(timer));
}

/** Gives running calls their grace, stops those that remain, and then gives cleanups theirs. */
export async function windDown(sessions: Sessions, sockets: Sockets, requests?: Promise<unknown>): Promise<void> {
  const { shutdownGraceMs } = sessions.settings;
  await within(shutdownGraceMs, Promise.all([sockets.drain(), requests]));
  sockets.terminate();
  await within(shutdownGraceMs, sessions.closeAll());
}

const closers = new Set<() => Promise<void>>();
let firstSignalAt: number | undefined;

function onSignal(): void {
  // A terminal and a parent such as npm each pass on the same Ctrl-C. Only a later one means "now".
  if (firstSignalAt !== undefined && Date.now() - firstSignalAt > 1000) process.exit(FORCED_EXIT_CODE);
  if (firstSignalAt !== undefined) return;
  firstSignalAt = Date.now();
  void Promise.all([...closers].map((close) => close())).then(() => process.exit());
}

/** Has SIGINT and SIGTERM close this server, with any others, and end the process. Returns how to undo that. */
export function closeOnSignal(close: () => Promise<void>): () => void {
  if (closers.size === 0) for (const signal of SIGNALS) process.on(signal, onSignal);
  closers.add(close);
  return () => {
    closers.delete(close);
    if (closers.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}
