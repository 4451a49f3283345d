import { type ErrorDetails, OpenEnvError } from "./errors.js";
import type { Place } from "./finding.js";

/** The provider cannot be used at all: no engine, no credentials, no SDK. Never the package's fault. */
export class ProviderUnavailable extends OpenEnvError {}

/** The provider cannot enforce something that the spec asks for. */
export class UnsupportedSpec extends OpenEnvError {}

/** A refusal that may pass, such as a rate limit or a full quota. */
export class RetryableError extends OpenEnvError {
  readonly retryAfterMs: number | undefined;

  constructor(message: string, details: ErrorDetails & { retryAfterMs?: number | undefined } = {}) {
    super(message, details);
    this.retryAfterMs = details.retryAfterMs;
  }
}

/** The package's own fault, with the end of the output that shows it. */
export class PackageFault extends OpenEnvError {
  readonly log: string;
  readonly at: Place | undefined;

  constructor(message: string, details: ErrorDetails & { log?: string; at?: Place | undefined } = {}) {
    super(message, details);
    this.log = details.log ?? "";
    this.at = details.at;
  }
}

export class BuildFailed extends PackageFault {}

/** The image cannot be launched, or its server exited or never answered. */
export class StartFailed extends PackageFault {}

/** The server still runs, but has not answered in time. */
export class StartTimedOut extends StartFailed {}
