import type { SandboxInfo } from "novita-sandbox";
import { ProviderUnavailable, RetryableError, UnsupportedSpec } from "../../support/faults.js";
import { type WorkOptions, withProgress } from "../../support/progress.js";
import { asBuildFailure } from "../building.js";
import { LABELS, lifetimeSeconds, newSandboxId, sandboxLabels } from "../ownership.js";
import type { BuildRequest, Provider, ProviderFeature, Sandbox, SandboxRecord, SandboxSpec } from "../provider.js";
import { buildFromDockerfile } from "./build.js";
import { NovitaSandbox } from "./sandbox.js";
import { loadNovita, type Sdk, statusOf, wentUnanswered, wordSdkError } from "./service.js";
import {
  buildTemplate,
  readImageConfig,
  type Size,
  saveConfig,
  sizeFor,
  startFromImage,
  templateName,
} from "./templates.js";

/** Marks what `build` returns, as against the name of an image in a registry. */
const TEMPLATE = "novita-template:";
const IMAGE_LABEL = "org.openenv.image";
/** Shorter than elsewhere, since a forgotten sandbox is paid for by the second. */
const DEFAULT_LIFETIME_MS = 60 * 60 * 1000;

function refuseUnsupported({ network, resources }: SandboxSpec): void {
  if (resources.gpus) throw new UnsupportedSpec("The novita provider gives sandboxes no GPU.");
  if (network.mode === "allowlist") {
    throw new UnsupportedSpec("The novita provider cannot enforce the network mode allowlist.", {
      fix: "Use the docker provider.",
    });
  }
}

class NovitaProvider implements Provider {
  readonly name = "novita";
  readonly features = new Set<ProviderFeature>(["image", "no-network"]);
  /** By name, so that sandboxes that start together share one build. */
  readonly #templates = new Map<string, Promise<void>>();

  constructor(private readonly sdk: Sdk) {}

  readonly #rethrow = (error: unknown): never => {
    throw wordSdkError(this.sdk, error);
  };

  async build(request: BuildRequest, options: WorkOptions = {}): Promise<string> {
    try {
      return TEMPLATE + (await buildFromDockerfile(this.sdk, request, options));
    } catch (error) {
      options.signal?.throwIfAborted();
      return this.#rethrow(asBuildFailure(error));
    }
  }

  async #prepare(name: string, image: string, size: Size, options: WorkOptions): Promise<void> {
    const { sdk } = this;
    if (await sdk.Template.exists(name)) return;
    await withProgress(options, "Preparing the image at Novita", async () => {
      const template = image.startsWith(TEMPLATE)
        ? sdk.Template().fromTemplate(image.slice(TEMPLATE.length))
        : startFromImage(sdk, image).runCmd(saveConfig(await readImageConfig(sdk, image)), { user: "root" });
      await buildTemplate(sdk, { name, template, ...size }, options);
    });
  }

  /** The template of an image at a size, built on first use. */
  async #templateFor({ image, resources, profile }: SandboxSpec, options: WorkOptions): Promise<string> {
    const size = sizeFor(resources);
    const name = templateName(image, size);
    if (profile === "task" && !image.startsWith(TEMPLATE) && !this.#templates.has(name)) {
      const text = `Novita does not keep an image's USER: in ${image}, commands that name no user run as root.`;
      options.onProgress?.({ kind: "warning", text });
    }
    const ready =
      this.#templates.get(name) ??
      this.#prepare(name, image, size, options).catch((error) => {
        this.#templates.delete(name);
        throw options.signal?.aborted ? new RetryableError("The image's preparation was cancelled.") : error;
      });
    this.#templates.set(name, ready);
    await ready;
    options.signal?.throwIfAborted();
    return name;
  }

  async create(given: SandboxSpec, options: WorkOptions = {}): Promise<Sandbox> {
    const spec = { ...given, lifetimeMs: given.lifetimeMs ?? DEFAULT_LIFETIME_MS };
    refuseUnsupported(spec);
    options.signal?.throwIfAborted();
    const mark = newSandboxId();
    let sandbox: NovitaSandbox | undefined;
    try {
      const machine = await this.sdk.Sandbox.create(await this.#templateFor(spec, options), {
        timeoutMs: lifetimeSeconds(spec) * 1000,
        metadata: { ...sandboxLabels(mark, spec), [IMAGE_LABEL]: spec.image },
        secure: true,
        allowInternetAccess: spec.network.mode === "public",
      });
      sandbox = new NovitaSandbox(this.sdk, machine, spec);
      await sandbox.start();
      options.signal?.throwIfAborted();
      return sandbox;
    } catch (error) {
      // The first failure is the one to tell; the lifetime and the labels cover a failed removal.
      await (sandbox?.stop() ?? this.#removeUnannounced(mark, error)).catch(() => {});
      options.signal?.throwIfAborted();
      if (statusOf(error) !== 404) return this.#rethrow(error);
      this.#templates.clear();
      throw new RetryableError("Novita no longer has the image's template, or is still building it.");
    }
  }

  /** A create whose answer was lost may have made a sandbox all the same. */
  async #removeUnannounced(mark: string, error: unknown): Promise<void> {
    if (!wentUnanswered(error) && (statusOf(error) ?? 0) < 500) return;
    for (const { sandboxId } of await this.#find({ [LABELS.sandbox]: mark })) await this.sdk.Sandbox.kill(sandboxId);
  }

  async #find(metadata?: Record<string, string>): Promise<SandboxInfo[]> {
    const found: SandboxInfo[] = [];
    const pages = this.sdk.Sandbox.list({ query: { metadata } });
    while (pages.hasNext) found.push(...(await pages.nextItems()));
    return found.filter((info) => LABELS.sandbox in info.metadata);
  }

  async list(): Promise<SandboxRecord[]> {
    return (await this.#find().catch(this.#rethrow)).map(({ sandboxId, templateId, startedAt, metadata }) => ({
      id: sandboxId,
      image: metadata[IMAGE_LABEL] ?? templateId,
      createdAt: startedAt,
      labels: metadata,
    }));
  }

  async remove(id: string): Promise<void> {
    try {
      const { metadata } = await this.sdk.Sandbox.getInfo(id);
      if (LABELS.sandbox in metadata) await this.sdk.Sandbox.kill(id);
    } catch (error) {
      if (!(error instanceof this.sdk.NotFoundError)) this.#rethrow(error);
    }
  }
}

export async function openNovitaProvider({ signal }: WorkOptions = {}): Promise<Provider> {
  const sdk = await loadNovita();
  await sdk.Sandbox.list({ limit: 1 })
    .nextItems()
    .catch((error) => {
      const { message, fix } = wordSdkError(sdk, error);
      throw new ProviderUnavailable(message, { fix });
    });
  signal?.throwIfAborted();
  return new NovitaProvider(sdk);
}
