import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Container, Exec, ExecInspectInfo } from "dockerode";
import { runToEnd } from "../output.js";
import type {
  CommandOptions,
  DirectAddress,
  ExecOptions,
  ExecResult,
  ExitStatus,
  RunningCommand,
  Sandbox,
  SandboxFile,
  SandboxSpec,
  Usage,
} from "../provider.js";
import { readOnlyRoot, sandboxEnded } from "../refusals.js";
import { getFile, putFiles } from "./archive.js";
import { readLogs, removeContainer, removeSandbox } from "./containers.js";
import { reasonOf, tolerate } from "./engine.js";
import { wordEngineError } from "./engine-errors.js";
import { splitOutputs } from "./frames.js";
import { environmentList } from "./launch-settings.js";
import type { Network } from "./network.js";
import { PROBE_TIMEOUT_MS, probeCommand } from "./probe-image.js";
import { isServiceNetwork } from "./service-networks.js";
import { type SidecarSettings, type Site, startSidecar } from "./sidecar.js";
import { readUsage } from "./usage.js";

const LOG_LINES = 1000;
/** Podman says this with a 500, where Docker answers 409. */
const NOT_RUNNING = /container state improper/;
const COMMAND_MARK = "OPENENV_COMMAND_ID";

export interface SandboxParts {
  id: string;
  url: string | undefined;
  direct?: DirectAddress | undefined;
  spec: SandboxSpec;
  site: Site;
  container: Container;
  network: Network;
  services?: ReadonlyMap<string, Sandbox> | undefined;
}

async function watch(exec: Exec, isReached: (state: ExecInspectInfo) => boolean): Promise<ExecInspectInfo> {
  for (let pause = 5; ; pause = Math.min(pause * 2, 500)) {
    const state = await exec.inspect();
    if (isReached(state)) return state;
    await sleep(pause);
  }
}

/** A command may close its output before it ends, and the engine records the code a moment later still. */
const exitCodeOf = async (exec: Exec): Promise<number | null> =>
  (await watch(exec, ({ Running }) => !Running)).ExitCode;

export class DockerSandbox implements Sandbox {
  readonly id: string;
  readonly url: string | undefined;
  readonly direct: DirectAddress | undefined;
  readonly container: Container;
  readonly spec: SandboxSpec;
  readonly services: ReadonlyMap<string, Sandbox> | undefined;
  readonly #parts: SandboxParts;
  readonly #cutFrom: string[] = [];
  readonly #streams = new Set<Duplex>();
  #stopping: Promise<void> | undefined;

  constructor(parts: SandboxParts) {
    ({ id: this.id, url: this.url, container: this.container, spec: this.spec, services: this.services } = parts);
    this.direct = parts.direct;
    this.#parts = parts;
  }

  #request<T>(work: Promise<T>): Promise<T> {
    return work.catch((error) => {
      throw wordEngineError(this.#parts.site.engine, error);
    });
  }

  async exec(command: string[], options: ExecOptions = {}): Promise<ExecResult> {
    const mark = randomUUID();
    const running = await this.#spawn(command, { ...options, env: { ...options.env, [COMMAND_MARK]: mark } });
    const result = await runToEnd(running, () => this.#kill(running.exec, `${COMMAND_MARK}=${mark}`), options);
    // The engine reports a command that it cannot start as that command's output.
    if (!result.exitCode || !result.stdout.startsWith("OCI runtime exec failed")) return result;
    return { exitCode: /not found|no such file/.test(result.stdout) ? 127 : 126, stdout: "", stderr: result.stdout };
  }

  spawn(command: string[], options: CommandOptions = {}): Promise<RunningCommand> {
    return this.#spawn(command, options);
  }

  async #spawn(
    command: string[],
    { user, workdir, env, signal }: CommandOptions,
  ): Promise<RunningCommand & { exec: Exec }> {
    signal?.throwIfAborted();
    const streams = { AttachStdin: true, AttachStdout: true, AttachStderr: true };
    const settings = { Cmd: command, User: user, WorkingDir: workdir, Env: environmentList(env), ...streams };
    const unlessEnded = (error: unknown) => (NOT_RUNNING.test(reasonOf(error)) ? undefined : tolerate(404, 409)(error));
    const exec = await this.#request(this.container.exec(settings).catch(unlessEnded));
    if (!exec) throw sandboxEnded(command[0]);
    const { streams: client } = this.#parts.site.engine;
    const stdin = await this.#request(client.getExec(exec.id).start({ hijack: true, stdin: true }));
    this.#streams.add(stdin.on("error", () => {}).on("close", () => this.#streams.delete(stdin)));
    const { stdout, stderr, ended } = splitOutputs(stdin);
    return { exec, stdin, stdout, stderr, exited: ended.then(() => exitCodeOf(exec)).catch(() => null) };
  }

  /** The engine cannot end a command. A sidecar can; failing that, the whole sandbox ends rather than let it run. */
  async #kill(exec: Exec, mark: string): Promise<void> {
    // A command that has not begun cannot be found yet.
    const state = await watch(exec, ({ Pid, ExitCode }) => Pid !== 0 || ExitCode !== null).catch(() => undefined);
    if (!state || this.#stopping) return;
    const settings = { role: "kill", command: probeCommand("kill", mark), capabilities: ["KILL"] };
    const result = await this.runBeside(settings, { timeoutMs: PROBE_TIMEOUT_MS }).catch(() => undefined);
    if (result?.exitCode !== 0) await this.#request(this.container.kill().catch(tolerate(404, 409)));
  }

  /** Runs a command of the probe image, as root, in sight of the sandbox's processes and inside its network. */
  async runBeside(
    { capabilities, ...settings }: SidecarSettings & { capabilities: string[] },
    options: ExecOptions,
  ): Promise<ExecResult> {
    const { site, network } = this.#parts;
    await site.probeImage({ signal: options.signal });
    const HostConfig = {
      PidMode: `container:${this.container.id}`,
      NetworkMode: `container:${(network.holder ?? this.container).id}`,
      CapAdd: ["SYS_PTRACE", "DAC_READ_SEARCH", ...capabilities],
    };
    const sidecar = await this.#request(startSidecar(site, { ...settings, User: "0:0", HostConfig }));
    const exited = sidecar.container.wait().then(
      ({ StatusCode }): number => StatusCode,
      () => null,
    );
    try {
      return await runToEnd({ ...sidecar, exited }, async () => {}, options);
    } finally {
      await this.#request(removeContainer(sidecar.container));
    }
  }

  async upload(files: SandboxFile[]): Promise<void> {
    if (this.spec.profile !== "task") throw readOnlyRoot();
    await this.#request(putFiles(this.container, files));
  }

  download(path: string, maxBytes: number): Promise<Buffer | undefined> {
    return this.#request(getFile(this.container, path, maxBytes));
  }

  async logs(): Promise<string> {
    return (await this.#request(readLogs(this.container, LOG_LINES).catch(tolerate(404, 409)))) ?? "";
  }

  async exitStatus(): Promise<ExitStatus | undefined> {
    const state = (await this.#request(this.container.inspect().catch(tolerate(404))))?.State;
    return state?.Running ? undefined : { exitCode: state?.ExitCode ?? null, outOfMemory: state?.OOMKilled ?? false };
  }

  usage(): Promise<Usage> {
    return this.#request(readUsage(this.container, this.spec.profile));
  }

  async cutNetwork(): Promise<void> {
    const { site, network } = this.#parts;
    const holder = network.holder ?? this.container;
    const { NetworkSettings } = await this.#request(holder.inspect());
    for (const name of Object.keys(NetworkSettings.Networks)) {
      if (name === "none" || isServiceNetwork(this.id, name)) continue;
      await this.#request(site.engine.api.getNetwork(name).disconnect({ Container: holder.id }));
      this.#cutFrom.push(name);
    }
  }

  async restoreNetwork(): Promise<void> {
    const { site, network } = this.#parts;
    const Container = (network.holder ?? this.container).id;
    for (const name of this.#cutFrom.splice(0))
      await this.#request(site.engine.api.getNetwork(name).connect({ Container }));
  }

  stop(): Promise<void> {
    this.#parts.network.relay?.close();
    for (const stream of this.#streams) stream.destroy();
    this.#stopping ??= this.#request(removeSandbox(this.#parts.site.engine, this.id)).catch((error) => {
      this.#stopping = undefined;
      throw error;
    });
    return this.#stopping;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}
