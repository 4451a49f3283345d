import type { TaskChoice } from "../harbor/environment/task-choice.js";
import type { BuildSettings } from "../sandbox/provider.js";
import type { ProviderKind } from "../sandbox/providers.js";
import type { WorkOptions } from "../support/progress.js";

export interface ServePackageOptions extends WorkOptions, TaskChoice {
  /** Stops the server. */
  signal: AbortSignal;
  /** Default: 127.0.0.1. */
  host?: string | undefined;
  /** Default: the package's own. With 0, a free one is taken. */
  port?: number | undefined;
  /** Restarts the server when its code changes, and outlives its crashes. */
  reload?: boolean | undefined;
  mode?: "simulation" | "production" | undefined;
  maxSessions?: number | undefined;
  /** Where a Harbor task's sandboxes run. Default: `docker`. */
  provider?: ProviderKind | undefined;
  /** For a Harbor task's image. */
  build?: BuildSettings | undefined;
  /** Called each time the server starts to take connections. */
  onListening?: ((name: string, url: string) => void) | undefined;
}
