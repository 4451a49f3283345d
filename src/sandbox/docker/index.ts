import { NoProbeImage } from "../../support/faults.js";
import type { WorkOptions } from "../../support/progress.js";
import { newSandboxId, sandboxLabels } from "../ownership.js";
import type {
  BuildRequest,
  Provider,
  ProviderFeature,
  ProviderOptions,
  SandboxRecord,
  SandboxSpec,
} from "../provider.js";
import { isFinishedBuildTag, isOwnBuildTag, removeNames } from "./build-tags.js";
import { removeSandbox, sandboxRecords } from "./containers.js";
import { type Engine, openEngine, tolerate } from "./engine.js";
import { wordEngineError } from "./engine-errors.js";
import { CONTROLLERS_FIX } from "./engine-info.js";
import { type LaunchOptions, launch } from "./launch.js";
import { ensureProbeImage } from "./probe-image.js";
import type { DockerSandbox } from "./sandbox.js";

export class DockerProvider implements Provider {
  readonly name = "docker-local";
  readonly features = new Set<ProviderFeature>(["image", "confinement", "no-network", "allowlist", "usage", "engine"]);
  #probe: { image: Promise<string>; signal: AbortSignal | undefined } | undefined;
  #hasWarned = false;

  constructor(
    readonly engine: Engine,
    private readonly buildNetwork: string | undefined,
  ) {}

  readonly #rethrow = (error: unknown): never => {
    throw wordEngineError(this.engine, error);
  };

  async build(request: BuildRequest, options?: WorkOptions): Promise<string> {
    return (await import("./build.js")).buildImage(this.engine, request, options);
  }

  /** Our own image, built on first use. Throws `NoProbeImage` where it cannot be had. */
  readonly probeImage = async (options: WorkOptions = {}): Promise<string> => {
    this.#probe ??= { image: ensureProbeImage(this.engine, this.buildNetwork, options), signal: options.signal };
    const probe = this.#probe;
    try {
      return await probe.image;
    } catch (error) {
      // Only a build that failed is remembered, not a silent engine or one caller's cancellation.
      if (this.#probe === probe && !(error instanceof NoProbeImage)) this.#probe = undefined;
      options.signal?.throwIfAborted();
      return probe.signal?.aborted && this.#probe !== probe ? this.probeImage(options) : this.#rethrow(error);
    }
  };

  create(spec: SandboxSpec, options: LaunchOptions = {}): Promise<DockerSandbox> {
    const { unenforced } = this.engine.info;
    if (unenforced.length > 0 && options.onProgress && !this.#hasWarned) {
      this.#hasWarned = true;
      const text = `This engine cannot limit ${unenforced.join(" or ")}, so sandboxes run without that. ${CONTROLLERS_FIX}`;
      options.onProgress({ kind: "warning", text });
    }
    const labels = sandboxLabels(newSandboxId(), spec);
    return launch({ engine: this.engine, labels, probeImage: this.probeImage }, spec, options);
  }

  list(): Promise<SandboxRecord[]> {
    return sandboxRecords(this.engine).catch(this.#rethrow);
  }

  remove(id: string): Promise<void> {
    return removeSandbox(this.engine, id).catch(this.#rethrow);
  }

  /** Takes untagged parents too. An image in use stays, as does one that is given by id and that someone has named. */
  async removeImage(image: string): Promise<void> {
    const found = await this.engine.api.getImage(image).inspect().catch(tolerate(404)).catch(this.#rethrow);
    if (!found) return;
    const tags = found.Id === image ? (found.RepoTags ?? []) : [];
    const names = tags.length > 0 ? tags.filter((tag) => isOwnBuildTag(tag) || isFinishedBuildTag(tag)) : [image];
    await removeNames(this.engine, names).catch(this.#rethrow);
  }
}

export async function openDockerProvider(options: ProviderOptions = {}): Promise<DockerProvider> {
  const buildNetwork = options.build?.network ?? (process.env.OPENENV_BUILD_NETWORK || undefined);
  return new DockerProvider(await openEngine(options), buildNetwork);
}
