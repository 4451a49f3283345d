import type { Finding, Place } from "../../support/finding.js";
import { redactSecrets } from "../../support/secrets.js";

type PlacedFinding = Finding & { at: Place };

/** What a build was found to install, and how firmly. A thing that is met twice is entered once. */
export class Ledger {
  /** What can differ from one build to the next. */
  readonly faults: Finding[] = [];
  /** What the files do not tell. */
  readonly doubts: Finding[] = [];
  readonly notes: Finding[] = [];
  /** The images, lockfiles and exact versions that hold the build still. */
  readonly pins = new Set<string>();
  private readonly seen = new Set<string>();

  private enter(list: Finding[], finding: PlacedFinding): void {
    const { at, message } = finding;
    const key = `${at.file} ${message}`;
    if (this.seen.has(key)) return;
    this.seen.add(key);
    // An address can hold a password.
    const { excerpt, ...bare } = at;
    const isSafe = excerpt !== undefined && redactSecrets(excerpt) === excerpt;
    list.push({ ...finding, at: isSafe ? at : bare, message: redactSecrets(message) });
  }

  pin(what: string): void {
    this.pins.add(redactSecrets(what));
  }

  fault(finding: PlacedFinding): void {
    this.enter(this.faults, finding);
  }

  doubt(at: Place, message: string, fix: string): void {
    this.enter(this.doubts, { code: "pinning.unknown", at, message, fix });
  }

  note(finding: PlacedFinding): void {
    this.enter(this.notes, finding);
  }
}
