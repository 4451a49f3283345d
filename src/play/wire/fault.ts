import type { ExitStatus } from "../../sandbox/provider.js";
import { PackageFault } from "../../support/faults.js";

export type WireFaultKind =
  /** The server sent an error frame. The connection can still be used. */
  | "refused"
  /** An HTTP status other than the one expected, to a request or to the upgrade. */
  | "status"
  | "timeout"
  | "closed"
  /** A reply that is not the protocol's, or past a limit. */
  | "malformed";

export interface WireFaultDetails {
  fix?: string | undefined;
  log?: string | undefined;
  /** The error frame's code, or the HTTP status. */
  code?: string | number | undefined;
  /** The server's own words. */
  said?: string | undefined;
  /** How the server's process ended, if it did. */
  exit?: ExitStatus | undefined;
}

/** Something that the server did wrong on the wire. */
export class WireFault extends PackageFault {
  readonly code: WireFaultDetails["code"];
  readonly said: string;
  readonly exit: ExitStatus | undefined;

  constructor(
    readonly kind: WireFaultKind,
    message: string,
    details: WireFaultDetails = {},
  ) {
    super(message, details);
    ({ code: this.code, said: this.said = "", exit: this.exit } = details);
  }

  /** The same fault, told better. */
  with(message: string, details: WireFaultDetails = {}): WireFault {
    const { kind, fix, log, code, said, exit } = this;
    return new WireFault(kind, message, { fix, log, code, said, exit, ...details });
  }
}

type Refusal = WireFault & { kind: "refused" };

/** The server said no, and the session can go on. */
export const isRefusal = (fault: unknown): fault is Refusal => fault instanceof WireFault && fault.kind === "refused";

/** The server turned a request down for its form. */
export const isInvalid = (fault: unknown): fault is Refusal & { code: string } =>
  isRefusal(fault) && ["VALIDATION_ERROR", "HTTP 400", "HTTP 422"].includes(String(fault.code));

export const isFull = (fault: unknown): fault is Refusal & { code: "CAPACITY_REACHED" } =>
  isRefusal(fault) && fault.code === "CAPACITY_REACHED";

/** The result of `work`, or the wire fault that ended it. */
export async function orFault<T>(work: Promise<T>): Promise<T | WireFault> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof WireFault) return error;
    throw error;
  }
}
