import { imageOf } from "../../launch/image.js";
import { SandboxPool } from "../../sandbox/pool.js";
import type { Lease, PoolOptions } from "../../sandbox/pool-options.js";
import type { BuildSettings, Provider, Sandbox, SandboxSpec } from "../../sandbox/provider.js";
import type { WorkOptions } from "../../support/progress.js";
import { Grader } from "../grade.js";
import { prepareTask, type TaskPackage, taskSpec } from "../launch.js";

const SPARE_SECONDS = 600;

export interface TaskSandboxOptions extends WorkOptions {
  build?: BuildSettings | undefined;
  /** The limits of the one pool that all tasks share. The warm reserve is for the first task that is used. */
  pool?: Omit<PoolOptions, "ready" | keyof WorkOptions> | undefined;
}

/** @internal Builds each task's image once, and hands out prepared sandboxes from one pool. */
export class TaskSandboxes {
  readonly #specs = new Map<TaskPackage, Promise<SandboxSpec>>();
  readonly #graders = new Map<TaskPackage, Grader>();
  readonly #controls = new Set<Promise<Sandbox>>();
  readonly #closing = new AbortController();
  readonly #work: WorkOptions;
  #pool: { sandboxes: SandboxPool; spec: SandboxSpec } | undefined;

  constructor(
    private readonly provider: Provider,
    private readonly options: TaskSandboxOptions,
  ) {
    const { signal = this.#closing.signal, onProgress } = options;
    this.#work = { signal: AbortSignal.any([signal, this.#closing.signal]), onProgress };
  }

  /** Builds the task's image, unless that is done. A failed build is tried again the next time. */
  async poolFor(pkg: TaskPackage): Promise<{ sandboxes: SandboxPool; spec: SandboxSpec | undefined }> {
    const building =
      this.#specs.get(pkg) ??
      imageOf(this.provider, pkg, this.options.build, this.#work).then((image) => taskSpec(pkg, image));
    this.#specs.set(pkg, building);
    const spec = await building.catch((error) => {
      this.#specs.delete(pkg);
      throw error;
    });
    this.#work.signal?.throwIfAborted();
    this.#pool ??= { spec, sandboxes: new SandboxPool(this.provider, spec, { ...this.options.pool, ...this.#work }) };
    return { sandboxes: this.#pool.sandboxes, spec: spec === this.#pool.spec ? undefined : spec };
  }

  async acquire(pkg: TaskPackage, signal: AbortSignal): Promise<Lease> {
    const { sandboxes, spec } = await this.poolFor(pkg);
    const lease = await sandboxes.acquire({ spec, signal });
    try {
      await prepareTask(lease.sandbox, pkg, { signal });
      return lease;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  graderOf(pkg: TaskPackage): Grader {
    const grader = this.#graders.get(pkg) ?? new Grader(pkg, () => this.#launchControl(pkg), this.#work);
    this.#graders.set(pkg, grader);
    return grader;
  }

  /** Outside the pool, whose every place may be held by an episode that waits for this sandbox. */
  async #launchControl(pkg: TaskPackage): Promise<Sandbox> {
    const spec = (await this.#specs.get(pkg)) as SandboxSpec;
    const lifetimeMs = (pkg.task.verifier.timeoutSeconds + SPARE_SECONDS) * 1000;
    const creating = this.provider.create({ ...spec, lifetimeMs }, this.#work);
    this.#controls.add(creating);
    const sandbox = await creating;
    try {
      await prepareTask(sandbox, pkg, this.#work);
      return sandbox;
    } catch (error) {
      await sandbox.stop();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#specs.values());
    await Promise.allSettled([...this.#controls].map(async (control) => (await control).stop()));
    await this.#pool?.sandboxes.close();
  }
}
