import type { Attempt } from "../../harbor/environment/environment.js";
import type { Package } from "../../package/package.js";
import type { Tool } from "../../play/actions/tools.js";
import type { Client } from "../../runtime/client/types.js";
import type { StepResult } from "../../runtime/types.js";
import type { Lease } from "../../sandbox/pool-options.js";
import type { SandboxFile } from "../../sandbox/provider.js";
import type { JsonObject } from "../../support/json.js";
import type { TaskList } from "../schedule.js";

/** As long as trainers wait: one step may run a whole test suite. */
export const REPLY_TIMEOUT_MS = 20 * 60_000;

/** A connection for one episode. */
export interface Session extends AsyncDisposable {
  readonly client: Client;
  /** Says that the episode failed, so that its sandbox is not used again. Returns how the server died, if it did. */
  condemn?(): Promise<string | undefined>;
}

/** Something to play. Nothing is built or started until it is needed. */
export interface Target extends AsyncDisposable {
  /** As the user named it, less any credentials. */
  readonly label: string;
  /** What must stay the same when a run is resumed. */
  readonly identity: string;
  readonly url?: string | undefined;
  /** A folder's package. */
  readonly pkg?: Package | undefined;
  /** Sent with every reset. */
  readonly resetOptions?: JsonObject | undefined;
  /** Takes the place of the tools that its schema would give. */
  readonly tools?: Tool[] | undefined;
  /** The tasks to play in order; undefined if the seed chooses. */
  tasks(): Promise<TaskList | undefined>;
  open(signal?: AbortSignal): Promise<Session>;
  /** A sandbox of the package's image with these files and no server. */
  idleSandbox?(files: SandboxFile[]): Promise<Lease>;
  /** For Harbor tasks: what a reset has started. */
  attemptOf?(start: StepResult): Attempt;
}
