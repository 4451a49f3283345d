import { realpath } from "node:fs/promises";
import { join, posix } from "node:path";
import { parseDockerfile } from "../../package/dockerfile/dockerfile.js";
import { BuildFailed, StartFailed, UnsupportedSpec } from "../../support/faults.js";
import type { Place } from "../../support/finding.js";
import type { WorkOptions } from "../../support/progress.js";
import { filesToSend, readRecipe } from "../building.js";
import type { BuildRequest } from "../provider.js";
import { buildAndPush, namedRegistry } from "../remote/registry-build.js";
import { temporaryFolder } from "../temporary-folder.js";
import { selectEntries, writeArchive } from "./context-archives.js";
import { baseImageOf, flatten } from "./flatten/flatten.js";
import { CannotFlatten } from "./flatten/instructions.js";
import type { Sdk } from "./service.js";
import { buildTemplate, readImageConfig, saveConfig, startFromImage, templateName } from "./templates.js";

const PLATFORM = "linux/amd64";

const BUILD_MACHINE = { cpuCount: 2, memoryMB: 2048 };
const PLATFORM_ARGS = Object.fromEntries(
  ["TARGET", "BUILD"].flatMap((side) => [
    [`${side}PLATFORM`, PLATFORM],
    [`${side}OS`, "linux"],
    [`${side}ARCH`, "amd64"],
  ]),
);

/** Throws `CannotFlatten` before anything is sent. */
async function buildFlattened(sdk: Sdk, request: BuildRequest, options: WorkOptions): Promise<string> {
  const { dockerfile: file = "Dockerfile", platform = PLATFORM, noCache, timeoutMs } = request;
  if (platform !== PLATFORM) throw new UnsupportedSpec(`Novita runs ${PLATFORM} images, not ${platform}.`);
  const root = await realpath(request.root);
  const text = readRecipe(root, file);
  const buildArgs = { ...PLATFORM_ARGS, ...request.buildArgs };
  const base = baseImageOf(parseDockerfile(text, file, buildArgs));
  if (!base) throw new BuildFailed(`${file} names no base image.`, { at: { file }, fix: "Start it with FROM." });

  const baseConfig = await readImageConfig(sdk, base).catch((error) => {
    throw error instanceof StartFailed ? new BuildFailed(error.message, { at: { file }, fix: error.fix }) : error;
  });
  const dockerfile = parseDockerfile(text, file, buildArgs, new Map(Object.entries(baseConfig.env)));
  const { steps, config } = flatten(dockerfile, baseConfig);
  const context = filesToSend(root, request);

  await using archives = await temporaryFolder("novita");
  const template = startFromImage(sdk, base, archives.path);
  const places: (Place | undefined)[] = [];
  const hashes: string[] = [];
  for (const { script, uploads, at } of steps) {
    for (const { folder, sources } of uploads) {
      const archive = `${posix.basename(folder)}.tar`;
      hashes.push(
        await writeArchive(context.folder, selectEntries(context, sources, at), join(archives.path, archive)),
      );
      template.copy(archive, `${folder}.tar`, { user: "root" });
      places.push(at);
    }
    template.runCmd(script, { user: "root" });
    places.push(at);
  }
  template.runCmd(saveConfig(config), { user: "root" });

  const name = templateName(
    base,
    config,
    steps.map(({ script }) => script),
    hashes,
  );
  if (noCache || !(await sdk.Template.exists(name))) {
    await buildTemplate(sdk, { name, template, places, buildArgs, noCache, timeoutMs, ...BUILD_MACHINE }, options);
  }
  return name;
}

async function buildThrough(registry: string, sdk: Sdk, request: BuildRequest, options: WorkOptions): Promise<string> {
  const { reference, settings } = await buildAndPush(registry, { ...request, platform: PLATFORM }, options);
  const config = {
    env: Object.fromEntries((settings.Env ?? []).map((pair) => pair.split(/=(.*)/s))),
    user: settings.User ?? "",
    workdir: settings.WorkingDir || "/",
    entrypoint: [settings.Entrypoint ?? []].flat(),
    cmd: settings.Cmd ?? [],
  };
  const name = templateName(reference, config);
  const template = startFromImage(sdk, reference).runCmd(saveConfig(config), { user: "root" });
  if (!(await sdk.Template.exists(name))) await buildTemplate(sdk, { name, template, ...BUILD_MACHINE }, options);
  return name;
}

/** Makes a template of a Dockerfile and returns its name. What cannot be flattened goes by way of a registry. */
export async function buildFromDockerfile(sdk: Sdk, request: BuildRequest, options: WorkOptions): Promise<string> {
  try {
    return await buildFlattened(sdk, request, options);
  } catch (error) {
    const registry = error instanceof CannotFlatten && namedRegistry();
    if (!registry) throw error;
    return buildThrough(registry, sdk, request, options);
  }
}
