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

/** Something that the server did wrong on the wire. */
export class WireFault extends PackageFault {
  /** The error frame's code, or the HTTP status. */
  readonly code: string | number | undefined;

  constructor(
    readonly kind: WireFaultKind,
    message: string,
    details: { fix?: string; log?: string; code?: string | number | undefined } = {},
  ) {
    super(message, details);
    this.code = details.code;
  }
}

/** The result of `work`, or the wire fault that ended it. */
export async function orFault<T>(work: Promise<T>): Promise<T | WireFault> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof WireFault) return error;
    throw error;
  }
}
