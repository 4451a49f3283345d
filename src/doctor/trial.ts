import { messageOf, OpenEnvError } from "../support/errors.js";
import { type WorkOptions, withProgress } from "../support/progress.js";

/** `warn`: some things will not work. `skip`: it was not tried. */
export interface Result {
  status: "pass" | "warn" | "fail" | "skip";
  message: string;
  fix?: string | undefined;
}

export interface Trial extends Result {
  name: string;
  seconds: number;
}

export const passed = (message: string): Result => ({ status: "pass", message });

export const notTried = (name: string, needed: string): Trial => ({
  name,
  status: "skip",
  message: `It needs the ${needed}.`,
  seconds: 0,
});

/** Tries one thing. Whatever it throws is its failure, so that the other trials still run. */
export async function attempt(name: string, work: WorkOptions, run: () => Promise<Result>): Promise<Trial> {
  const began = performance.now();
  const result = await withProgress(work, `Trying the ${name}`, run).catch((error): Result => {
    work.signal?.throwIfAborted();
    return { status: "fail", message: messageOf(error), fix: error instanceof OpenEnvError ? error.fix : undefined };
  });
  return { name, ...result, seconds: Math.round((performance.now() - began) / 10) / 100 };
}
