import type { Readable, Writable } from "node:stream";
import type { BuildContext } from "../package/files/context.js";
import type { ServiceSettings } from "../package/harbor/compose/compose.js";
import type { WorkOptions } from "../support/progress.js";

/** What a provider can do. A spec that asks for anything else is refused. */
export type ProviderFeature =
  /** It runs container images. */
  | "image"
  /** It enforces the profile and the resource limits. */
  | "confinement"
  | "no-network"
  | "allowlist"
  | "gpu"
  /** Its sandboxes answer `usage()`. */
  | "usage"
  /** It drives a container engine, in which images can be read and sandboxes probed. */
  | "engine";

export interface BuildSettings {
  buildArgs?: Record<string, string> | undefined;
  /** The network of the build's `RUN` steps. */
  network?: string | undefined;
  platform?: string | undefined;
  noCache?: boolean | undefined;
}

export interface BuildRequest extends BuildSettings {
  /** The package's folder. Nothing outside it is read. */
  root: string;
  /** Relative to `root`, with `/`. Only a provider without images can do without one. */
  dockerfile?: string | undefined;
  /** Relative to `root`, with `/`. */
  context: string;
  /** The files to build from. Default: those that a push of the folder would send. @internal */
  files?: (() => BuildContext) | undefined;
  /** Takes the place of the Dockerfile's text. @internal */
  recipe?: string | undefined;
  tags?: string[] | undefined;
  labels?: Record<string, string> | undefined;
  timeoutMs?: number | undefined;
}

export interface Resources {
  cpu: number;
  memoryMb: number;
  diskMb: number;
  gpus?: number | undefined;
}

export interface NetworkRules {
  mode: "public" | "no-network" | "allowlist";
  allowedHosts?: string[] | undefined;
}

export interface SandboxFile {
  /** Absolute, with `/`. */
  path: string;
  content: Uint8Array | string;
  mode?: number | undefined;
}

export interface SandboxSpec {
  /** What `build` returned, or an image reference, which is pulled if need be. */
  image: string;
  /**
   * `served`: an unprivileged user on a read-only root, with `/tmp` and `/dev/shm` to write to.
   * `task`: the image's user on a writable root, still with no privilege, host mount or host namespace.
   */
  profile: "served" | "task";
  resources: Resources;
  network: NetworkRules;
  /** The server's port inside the sandbox. Without one the sandbox has no `url`. */
  port?: number | undefined;
  env?: Record<string, string> | undefined;
  /**
   * Variables of `env` that the user set, never the package. Where one is the URL of a service on this machine, such as
   * `http://localhost:8080/v1`, the Docker provider lets the sandbox reach that one port, unless it has no network.
   */
  localUrls?: string[] | undefined;
  /** Replaces the image's entry point and command. */
  command?: string[] | undefined;
  /** Replaces the image's command and keeps its entry point. */
  args?: string[] | undefined;
  /** Starts nothing of the image: the sandbox only waits for `exec` and `spawn`. Takes the place of `command`. */
  idle?: boolean | undefined;
  /**
   * In place before anything starts, and readable by the sandbox's user. In a `served` sandbox they need a folder
   * of their own, such as `/openenv`: not `/` or `/tmp` itself.
   */
  files?: SandboxFile[] | undefined;
  /** The provider ends the sandbox after this long, where it can. */
  lifetimeMs?: number | undefined;
  labels?: Record<string, string> | undefined;
  /** @internal More containers, for a `task` sandbox of a provider with an engine. They begin and end with it. */
  compose?: ComposeSpec | undefined;
}

/** @internal */
export interface ServiceSpec extends ServiceSettings {
  files: SandboxFile[];
  /** Both are the sandbox's own for `main`. */
  image?: string | undefined;
  resources?: Resources | undefined;
}

/** @internal */
export interface ComposeSpec {
  /** The sandbox itself is the one named `main`. */
  services: ServiceSpec[];
  /** All are at `localhost`, behind the sandbox's network rules. Otherwise those rules must be `public`. */
  sharesNetwork: boolean;
}

export interface CommandOptions {
  user?: string | undefined;
  workdir?: string | undefined;
  env?: Record<string, string> | undefined;
  signal?: AbortSignal | undefined;
}

export interface ExecOptions extends CommandOptions {
  input?: string | Uint8Array | undefined;
  timeoutMs?: number | undefined;
  /** Per stream; the end is kept. Default: 1 MiB. */
  maxOutputBytes?: number | undefined;
}

export interface ExecResult {
  /** Null when the time ran out. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

/** @internal */
export interface DirectAddress {
  host: string;
  port: number;
}

export interface RunningCommand {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The exit code, or null when it is unknown. Never rejects. */
  readonly exited: Promise<number | null>;
}

export interface ExitStatus {
  exitCode: number | null;
  outOfMemory: boolean;
}

/** A sandbox's use at one moment. A figure that cannot be read is undefined. */
export interface Usage {
  /** CPU time since the start. */
  cpuSeconds: number | undefined;
  /** Page cache aside. */
  memoryBytes: number | undefined;
  diskBytes: number | undefined;
}

export interface Sandbox extends AsyncDisposable {
  readonly id: string;
  /** The server's base address, such as `http://127.0.0.1:49152`. It may not answer yet. */
  readonly url: string | undefined;
  /** @internal The same server with no proxy before it, where this machine can reach that. */
  readonly direct?: DirectAddress | undefined;
  /** Runs a command, without a shell, to its end. */
  exec(command: string[], options?: ExecOptions): Promise<ExecResult>;
  /** Starts a command to talk to. It ends with the sandbox at the latest. */
  spawn(command: string[], options?: CommandOptions): Promise<RunningCommand>;
  /** Writes files, and the folders above them, into a `task` sandbox. */
  upload(files: SandboxFile[]): Promise<void>;
  /** Reads a regular file of a `task` sandbox; undefined if there is none. One over `maxBytes` is an error. */
  download(path: string, maxBytes: number): Promise<Buffer | undefined>;
  /** The end of the main process's output. */
  logs(): Promise<string>;
  /** Undefined while the main process runs. */
  exitStatus(): Promise<ExitStatus | undefined>;
  usage?(): Promise<Usage>;
  /** Takes the network from a running sandbox. Loopback and commands still work; `url` may not. */
  cutNetwork?(): Promise<void>;
  /** @internal Undoes that, for a sandbox without a `url`. */
  restoreNetwork?(): Promise<void>;
  /** @internal The other containers of `SandboxSpec.compose`, by name. Stopping one stops all. */
  readonly services?: ReadonlyMap<string, Sandbox> | undefined;
  /** @internal Where a sandbox has no file system of its own: the real place of one of `SandboxSpec.files`. */
  hostPath?(path: string): string;
  /** Removes the sandbox and all that was made for it. Safe to repeat. */
  stop(): Promise<void>;
}

/** A sandbox of ours, from this process or any other. */
export interface SandboxRecord {
  id: string;
  image: string;
  createdAt: Date;
  labels: Record<string, string>;
}

export interface ProviderOptions extends WorkOptions {
  /** Only two are used: `network`, for images that the provider builds for itself, and `platform`, for those it pulls. */
  build?: BuildSettings | undefined;
}

export interface Provider {
  /** As in reports: `docker-local`, `process`, `kubernetes` or `novita`. */
  readonly name: string;
  readonly features: ReadonlySet<ProviderFeature>;
  /** Returns what `SandboxSpec.image` takes. Throws `BuildFailed` when the package is at fault. */
  build(request: BuildRequest, options?: WorkOptions): Promise<string>;
  /** Starts a sandbox, and leaves nothing behind if that fails or is cancelled. */
  create(spec: SandboxSpec, options?: WorkOptions): Promise<Sandbox>;
  list(): Promise<SandboxRecord[]>;
  /** One that is already gone counts as removed. */
  remove(id: string): Promise<void>;
  removeImage?(image: string): Promise<void>;
}
