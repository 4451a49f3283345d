import { realpath } from "node:fs/promises";
import { LONGEST_TIMER_MS } from "../../runtime/values.js";
import { codeOf, messageOf } from "../../support/errors.js";
import { diskFull, ProviderUnavailable } from "../../support/faults.js";
import type { WorkOptions } from "../../support/progress.js";
import {
  asBuildFailure,
  BUILD_TASK,
  DEFAULT_BUILD_TIMEOUT_MS,
  filesToBuild,
  readRecipe,
  shownOutput,
} from "../building.js";
import type { BuildRequest } from "../provider.js";
import { cannotWrite } from "../temporary-folder.js";
import { explainFailure, frontendIsUnreachable } from "./build-failure.js";
import { earlierBuilds, newBuildTag, removeNames } from "./build-tags.js";
import { runBuilder } from "./builders.js";
import { snapFolder } from "./command.js";
import { type Engine, statusOf, tolerate } from "./engine.js";
import { wordEngineError } from "./engine-errors.js";
import { architectureOf, ownPlatform } from "./platform.js";

const STEP_LINE = /^(?:#\d+ (\[.*\d+\/\d+\] .*)|(Step \d+\/\d+ : .*))$/;
const SYNTAX_LINE = /^#\s*syntax\s*=\s*(?:docker\.io\/)?docker\/dockerfile\b.*$/im;
const ATTEMPTS = 3;

/** The new image's id, or undefined if the engine no longer has it. */
async function buildOnce(engine: Engine, request: BuildRequest, signal: AbortSignal, { onProgress }: WorkOptions) {
  const { dockerfile = "Dockerfile", context: folder } = request;
  const root = await realpath(request.root);
  const recipe = request.recipe ?? readRecipe(root, dockerfile);
  const source = { root, dockerfile, context: folder };
  const context = filesToBuild(root, request);
  const onLine = (line: string): void => {
    const [, buildKitStep, classicStep] = STEP_LINE.exec(line) ?? [];
    const step = buildKitStep ?? classicStep;
    if (step) onProgress?.({ kind: "detail", task: BUILD_TASK, text: shownOutput(step, request.buildArgs) });
  };
  const tag = newBuildTag(root, dockerfile);
  const platform = request.platform ?? engine.platform;
  const job = { ...request, platform, tags: [tag, ...(request.tags ?? [])], recipe, context, signal, onLine };
  // Tidying up never fails a build.
  const earlier = earlierBuilds(engine, tag).catch(() => []);
  let output = await runBuilder(engine, job);
  if (!output.isBuilt && SYNTAX_LINE.test(recipe) && frontendIsUnreachable(output.log)) {
    onProgress?.({ kind: "warning", text: "The `# syntax=` image cannot be pulled; using the engine's own." });
    // An empty comment keeps the line numbers.
    output = await runBuilder(engine, { ...job, recipe: recipe.replace(SYNTAX_LINE, "#") });
  }
  if (!output.isBuilt) {
    const isEmulated = (architectureOf(platform) ?? engine.info.architecture) !== engine.info.architecture;
    const target = { platform: platform ?? ownPlatform(engine), isEmulated };
    throw explainFailure(output.log, { ...source, ...target, recipe, buildArgs: request.buildArgs });
  }
  const image = await engine.api.getImage(tag).inspect().catch(tolerate(404));
  if (request.tags?.length) await removeNames(engine, [tag]);
  await removeNames(engine, await earlier).catch(() => {});
  return image?.Id;
}

/** Runs that build the same files get the same image, and one that is removing it takes a new tag along. */
async function build(engine: Engine, request: BuildRequest, signal: AbortSignal, options: WorkOptions) {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const id = await buildOnce(engine, request, signal, options);
    if (id) return id;
  }
  throw new ProviderUnavailable("The build succeeded, but the engine does not have its image.", {
    fix: "Stop whatever removes images from this engine. `openenv doctor` tries a build of its own.",
  });
}

/** Builds a package's image and returns its id. Reports each step as a detail of `BUILD_TASK`. */
export async function buildImage(engine: Engine, request: BuildRequest, options: WorkOptions = {}): Promise<string> {
  const { timeoutMs = DEFAULT_BUILD_TIMEOUT_MS } = request;
  const deadline = AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), LONGEST_TIMER_MS));
  try {
    return await build(engine, request, AbortSignal.any([deadline, options.signal ?? deadline]), options);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (deadline.aborted) {
      throw new ProviderUnavailable(`The build did not finish within ${timeoutMs / 1000} s.`, {
        fix: "Run it again: finished steps are cached. If it stops at the same step, make sure that step ends. A Harbor task sets this limit as build_timeout_sec.",
      });
    }
    if (diskFull(error)) cannotWrite(error, snapFolder());
    if (["EACCES", "EPERM"].includes(codeOf(error) ?? "")) {
      throw new ProviderUnavailable(`The build context cannot be copied: ${messageOf(error)}`, {
        fix: "Make the package readable, or list the file in .dockerignore.",
      });
    }
    throw statusOf(error) ? wordEngineError(engine, error) : asBuildFailure(error);
  }
}
