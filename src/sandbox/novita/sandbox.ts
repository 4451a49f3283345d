import type { Sandbox as Machine } from "novita-sandbox";
import { messageOf, OpenEnvError } from "../../support/errors.js";
import { StartFailed } from "../../support/faults.js";
import { SERVED_ENV, SERVED_USER } from "../profiles.js";
import type { ExitStatus, RunningCommand, SandboxSpec } from "../provider.js";
import { RemoteSandbox } from "../remote/remote-sandbox.js";
import { startShell } from "./commands.js";
import type { ImageConfig } from "./flatten/instructions.js";
import { type Sdk, wordSdkError } from "./service.js";
import { STATE_FOLDER } from "./templates.js";

const LOG_BYTES = 256 * 1024;

export class NovitaSandbox extends RemoteSandbox {
  readonly id: string;
  readonly url: string | undefined;

  constructor(
    private readonly sdk: Sdk,
    private readonly machine: Machine,
    private readonly spec: SandboxSpec,
  ) {
    super(spec.profile);
    this.id = machine.sandboxId;
    this.url = spec.port === undefined ? undefined : `https://${machine.getHost(spec.port)}`;
  }

  /** A template starts nothing by itself: a process in its snapshot would be the same in every sandbox. */
  async start(): Promise<void> {
    const { profile, env, files = [], command, args, idle } = this.spec;
    const saved = await this.script("read the image's settings", `cat ${STATE_FOLDER}/image.json`);
    const image: ImageConfig = JSON.parse(String(saved));
    const served = profile === "served";
    this.defaults = {
      user: served ? SERVED_USER : image.user || "root",
      workdir: image.workdir,
      env: { ...image.env, ...(served && SERVED_ENV), ...env },
      cleanEnv: true,
    };
    const main = idle
      ? ["sleep", "infinity"]
      : [...(command ?? image.entrypoint), ...(args ?? (command ? [] : image.cmd))];
    if (main.length === 0) throw new StartFailed("The image has no start command.", { fix: "Give it a CMD." });
    await this.writeFiles(files);
    const keep = `(${this.scriptFor(main)}\n) >${STATE_FOLDER}/log 2>&1; echo $? >${STATE_FOLDER}/exit`;
    await this.script("start the main process", `(${keep}) </dev/null >/dev/null 2>&1 &`);
  }

  protected async shell(script: string): Promise<RunningCommand> {
    return startShell(this.machine, script, this.stopped.signal).catch((error) => {
      throw new OpenEnvError(`The sandbox ${this.id} does not take commands: ${messageOf(error)}`, {
        fix: "Its lifetime may be over.",
      });
    });
  }

  /** Undefined if the sandbox is gone. */
  async #read(file: string): Promise<string | undefined> {
    try {
      return String(await this.script(`read the ${file} file`, `tail -c ${LOG_BYTES} ${STATE_FOLDER}/${file}; true`));
    } catch (error) {
      if (this.stopped.signal.aborted || !(await this.machine.isRunning().catch(() => true))) return undefined;
      throw error;
    }
  }

  async logs(): Promise<string> {
    return (await this.#read("log")) ?? "";
  }

  async exitStatus(): Promise<ExitStatus | undefined> {
    const code = await this.#read("exit");
    return code === "" ? undefined : { exitCode: code === undefined ? null : Number(code), outOfMemory: false };
  }

  protected async destroy(): Promise<void> {
    await this.sdk.Sandbox.kill(this.id).catch((error) => {
      throw wordSdkError(this.sdk, error);
    });
  }
}
