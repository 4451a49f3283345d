/**
 * A call to an environment failed. `code` is the server's (`VALIDATION_ERROR`, `EXECUTION_ERROR`, `CAPACITY_REACHED`,
 * `SESSION_ERROR`, …) or the client's own: `CONNECTION_FAILED`, `CONNECTION_LOST`, `TIMEOUT`, `TOOL_ERROR` or
 * `PROTOCOL_ERROR`.
 */
export class EnvironmentError extends Error {
  override readonly name = "EnvironmentError";
  readonly code: string;
  /** The other keys of the error frame, such as `errors` or `max_sessions`. */
  readonly details: Readonly<Record<string, unknown>>;

  constructor(code: string, message: string, details: Record<string, unknown> = {}, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
    this.details = details;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const hasCode = (error: unknown, code: string): error is EnvironmentError =>
  error instanceof EnvironmentError && error.code === code;

/** The keys that describe an error on the wire. */
export const errorData = (error: unknown): Record<string, unknown> =>
  error instanceof EnvironmentError
    ? { message: error.message, code: error.code, ...error.details }
    : { message: messageOf(error), code: "EXECUTION_ERROR" };
