export interface ErrorDetails {
  /** What the user can do about it. */
  fix?: string;
  /** The command's exit code: 1 for a failure (the default), 2 for bad usage. */
  exitCode?: number;
  cause?: unknown;
}

/** An expected failure, worded for the user. Anything else that is thrown is a fault of ours. */
export class OpenEnvError extends Error {
  readonly fix: string | undefined;
  readonly exitCode: number;

  constructor(message: string, { fix, exitCode = 1, cause }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.name = new.target.name;
    this.fix = fix;
    this.exitCode = exitCode;
  }
}

export class UsageError extends OpenEnvError {
  constructor(message: string, fix?: string) {
    super(message, { fix, exitCode: 2 });
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
