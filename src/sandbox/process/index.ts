import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import type { Package } from "../../package/package.js";
import { readPlayable } from "../../package/read.js";
import { UnsupportedSpec } from "../../support/faults.js";
import type { WorkOptions } from "../../support/progress.js";
import { lifetimeSeconds, newSandboxId, sandboxLabels } from "../ownership.js";
import { isRunning } from "../process-table.js";
import { killTree } from "../process-tree.js";
import type { BuildRequest, Provider, ProviderFeature, SandboxRecord, SandboxSpec } from "../provider.js";
import { sandboxEnvironment } from "./environment.js";
import { localCommand, NotRunnableLocally } from "./local-command.js";
import { localPath } from "./local-programs.js";
import { listRecords, makeFolder, readRecord, removeFolder } from "./records.js";
import { ProcessSandbox } from "./sandbox.js";

const HANDLE_PREFIX = "folder:";

/** A port is free until its server binds it, so the system may offer the same one twice. */
const promisedPorts = new Set<number>();

async function promisePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  if (promisedPorts.has(port)) return promisePort();
  promisedPorts.add(port);
  return port;
}

function startOf(source: Package, port: number): ReturnType<typeof localCommand> {
  try {
    return localCommand(source, { port });
  } catch (error) {
    throw error instanceof NotRunnableLocally ? new UnsupportedSpec(error.message, { fix: error.fix }) : error;
  }
}

function refuseUnsupported({ image, profile, network, resources }: SandboxSpec): void {
  const lacking = [
    profile === "task" && "run a task, which needs a container",
    !image.startsWith(HANDLE_PREFIX) && `run the image ${image}`,
    network.mode !== "public" && `enforce the network mode ${network.mode}`,
    resources.gpus && "set GPUs aside",
  ].find(Boolean);
  if (lacking)
    throw new UnsupportedSpec(`The process provider cannot ${lacking}.`, { fix: "Use the Docker provider." });
}

/** Runs a package straight from its folder, unconfined. */
export class ProcessProvider implements Provider {
  readonly name = "process";
  readonly features = new Set<ProviderFeature>();

  /** Builds nothing: it makes sure that the package can be started, and returns a handle for its folder. */
  async build({ root }: BuildRequest): Promise<string> {
    const source = await readPlayable(root);
    startOf(source, 0);
    return HANDLE_PREFIX + source.root;
  }

  async create(spec: SandboxSpec, { signal }: WorkOptions = {}): Promise<ProcessSandbox> {
    refuseUnsupported(spec);
    const source = await readPlayable(spec.image.slice(HANDLE_PREFIX.length));
    const port = await promisePort();
    let sandbox: ProcessSandbox | undefined;
    try {
      const [file, ...args] = [...(spec.command ?? []), ...(spec.args ?? [])];
      const given = file ? { file, args, shell: false, cwd: source.root, env: {} } : undefined;
      const main = spec.idle ? undefined : (given ?? startOf(source, port));
      signal?.throwIfAborted();
      const id = newSandboxId();
      const scratch = join(makeFolder(id), "tmp");
      const own = { TMPDIR: scratch, TEMP: scratch, TMP: scratch };
      const address = { HOST: "127.0.0.1", PORT: String(port) };
      const env = sandboxEnvironment({ PATH: localPath(source.root) }, own, main?.env, spec.env, address);
      const record = { id, image: spec.image, createdAt: new Date(), labels: sandboxLabels(id, spec), leaders: [] };
      const url = spec.port === undefined ? undefined : `http://127.0.0.1:${port}`;
      sandbox = new ProcessSandbox(record, url, { cwd: source.root, env }, () => promisedPorts.delete(port));
      mkdirSync(scratch);
      await sandbox.upload(spec.files ?? []);
      sandbox.begin(main && { ...main, env }, lifetimeSeconds(spec) * 1000);
      signal?.throwIfAborted();
      return sandbox;
    } catch (error) {
      promisedPorts.delete(port);
      await sandbox?.stop();
      throw error;
    }
  }

  async list(): Promise<SandboxRecord[]> {
    return listRecords().map(({ leaders: _leaders, ...record }) => record);
  }

  async remove(id: string): Promise<void> {
    const record = readRecord(id);
    if (!record) return;
    // A record may be old. Only a process that is provably the one it names is killed.
    const proven = record.leaders.filter(({ pid, started }) => started !== undefined && isRunning(pid, started));
    await Promise.all(proven.map(killTree));
    removeFolder(id);
  }
}
