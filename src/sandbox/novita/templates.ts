import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { BuildInfo, TemplateClass } from "novita-sandbox";
import { BuildFailed, ProviderUnavailable, StartFailed, UnsupportedSpec } from "../../support/faults.js";
import type { Place } from "../../support/finding.js";
import type { WorkOptions } from "../../support/progress.js";
import { lastLines } from "../../support/text.js";
import { BUILD_TASK, DEFAULT_BUILD_TIMEOUT_MS, shownOutput } from "../building.js";
import { Tail } from "../output.js";
import type { Resources } from "../provider.js";
import { namedRegistry } from "../remote/registry-build.js";
import { quote } from "../remote/shell.js";
import type { ImageConfig } from "./flatten/instructions.js";
import type { Sdk } from "./service.js";

/** Ours, inside a sandbox: how its image starts, and the main process's log and exit code. */
export const STATE_FOLDER = "/var/lib/openenv";

const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const MEMORY_STEP_MB = 512;
const POLL_MS = 400;

export interface Size {
  cpuCount: number;
  memoryMB: number;
}

/** Novita sizes a sandbox by its template, in whole processors. */
export const sizeFor = ({ cpu, memoryMb }: Resources): Size => ({
  cpuCount: Math.ceil(cpu),
  memoryMB: Math.ceil(memoryMb / MEMORY_STEP_MB) * MEMORY_STEP_MB,
});

export const templateName = (...ingredients: unknown[]): string =>
  `openenv-${createHash("sha256").update(JSON.stringify(ingredients)).digest("hex").slice(0, 24)}`;

/** A template forgets its image's settings, so they are kept in a file. */
export const saveConfig = (config: ImageConfig): string =>
  `mkdir -p -m 700 ${STATE_FOLDER} && printf %s ${quote(JSON.stringify(config))} >${STATE_FOLDER}/image.json`;

/** The login for the user's own registry, which no other registry gets to see. */
function loginFor(image: string): { username: string; password: string } | undefined {
  const { OPENENV_REGISTRY_USERNAME: username, OPENENV_REGISTRY_PASSWORD: password } = process.env;
  const registry = namedRegistry();
  return registry && username && password && image.startsWith(`${registry}/`) ? { username, password } : undefined;
}

/** Reads an image's settings from its registry. The SDK does not tell its `USER`. */
export async function readImageConfig(sdk: Sdk, image: string): Promise<ImageConfig> {
  const { env, workdir, entrypoint, cmd, error, unusable, unsupportedBase } = await sdk.fetchImageConfig(
    image,
    loginFor(image),
  );
  if (error) sdk.clearImageConfigCache();
  if (unusable)
    throw new StartFailed(`Novita cannot use the image ${image}: ${unusable}`, { fix: "Correct its name and tag." });
  if (error) {
    throw new ProviderUnavailable(`The image ${image} cannot be read from its registry: ${error}`, {
      fix: "Use a registry that serves HTTPS. For a private one, set OPENENV_REGISTRY, OPENENV_REGISTRY_USERNAME and OPENENV_REGISTRY_PASSWORD.",
    });
  }
  if (unsupportedBase) {
    throw new UnsupportedSpec(`Novita runs only Debian-based images, and ${image} is ${unsupportedBase}.`, {
      fix: "Start from a Debian or Ubuntu image, or use another provider.",
    });
  }
  return { env: { PATH: DEFAULT_PATH, ...env }, user: "", workdir: workdir ?? "/", entrypoint, cmd };
}

export const startFromImage = (sdk: Sdk, image: string, fileContextPath?: string) =>
  sdk.Template({ fileContextPath }).fromImage(image, loginFor(image), { inheritConfig: false });

export interface TemplateJob extends Size {
  name: string;
  template: TemplateClass;
  /** Where each of the template's steps comes from. */
  places?: (Place | undefined)[];
  /** To keep the secret ones out of what is shown. */
  buildArgs?: Record<string, string> | undefined;
  noCache?: boolean | undefined;
  timeoutMs?: number | undefined;
}

async function followBuild(sdk: Sdk, build: BuildInfo, job: TemplateJob, { signal, onProgress }: WorkOptions) {
  const { timeoutMs = DEFAULT_BUILD_TIMEOUT_MS, places = [] } = job;
  const deadline = Date.now() + timeoutMs;
  const log = new Tail();
  for (let logsOffset = 0; Date.now() < deadline; await sleep(POLL_MS, undefined, { signal })) {
    const { status, logEntries, reason } = await sdk.Template.getBuildStatus(build, { logsOffset });
    logsOffset += logEntries.length;
    for (const entry of logEntries) {
      const message = shownOutput(entry.message, job.buildArgs);
      log.add(Buffer.from(`${message}\n`));
      onProgress?.({ kind: "detail", task: BUILD_TASK, text: lastLines(message, 1) });
    }
    if (status === "ready") return;
    if (status !== "error") continue;
    // Step 0 is the base image.
    const at = places[Number(reason?.step) - 1];
    const cause = shownOutput(reason?.message ?? "no reason is given", job.buildArgs);
    const message = at ? `The build failed at \`${at.excerpt?.trim()}\`.` : `The build failed: ${cause}`;
    throw new BuildFailed(message, { at, log: lastLines(String(log), 30), fix: "Fix what the log shows." });
  }
  throw new ProviderUnavailable(`Novita did not finish the build within ${timeoutMs / 1000} s.`, {
    fix: "Run it again: finished steps are cached.",
  });
}

/** Builds a template. One that fails or is cancelled is deleted, so that a name which exists can be trusted. */
export async function buildTemplate(sdk: Sdk, job: TemplateJob, options: WorkOptions = {}): Promise<void> {
  const { name, template, cpuCount, memoryMB, noCache: skipCache } = job;
  options.signal?.throwIfAborted();
  let build: BuildInfo | undefined;
  try {
    build = await sdk.Template.buildInBackground(template, name, { cpuCount, memoryMB, skipCache });
    await followBuild(sdk, build, job, options);
  } catch (error) {
    await sdk.TemplateApi.deleteTemplate(build?.templateId ?? name).catch(() => {});
    throw error;
  }
}
