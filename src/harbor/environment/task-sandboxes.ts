import { imageOf } from "../../launch/image.js";
import { SandboxPool } from "../../sandbox/pool.js";
import type { Lease, PoolOptions } from "../../sandbox/pool-options.js";
import type { BuildSettings, Provider, SandboxSpec } from "../../sandbox/provider.js";
import type { WorkOptions } from "../../support/progress.js";
import { prepareTask, type TaskPackage, taskSpec } from "../launch.js";

export interface TaskSandboxOptions extends WorkOptions {
  build?: BuildSettings | undefined;
  /** The limits of the one pool that all tasks share. The warm reserve is for the first task that is used. */
  pool?: Omit<PoolOptions, "ready" | keyof WorkOptions> | undefined;
}

/** @internal Builds each task's image once, and hands out prepared sandboxes from one pool. */
export class TaskSandboxes {
  readonly #specs = new Map<TaskPackage, Promise<SandboxSpec>>();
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

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#specs.values());
    await this.#pool?.sandboxes.close();
  }
}
