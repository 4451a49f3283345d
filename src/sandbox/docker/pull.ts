import { text } from "node:stream/consumers";
import type { ImageInspectInfo } from "dockerode";
import { ProviderUnavailable, StartFailed } from "../../support/faults.js";
import { type WorkOptions, withProgress } from "../../support/progress.js";
import { lastLines } from "../../support/text.js";
import { DockerCommandMissing } from "./command.js";
import { type Engine, reasonOf, tolerate } from "./engine.js";
import { diskIsFull, NO_ANSWER } from "./engine-errors.js";
import { architectureOf, missingPlatform, NO_SUCH_PLATFORM, ownPlatform } from "./platform.js";
import { PROBE_REPOSITORY } from "./probe-image.js";

/** Returns the complaint, if there is one. */
async function pull(engine: Engine, reference: string, signal: AbortSignal | undefined): Promise<string> {
  const { platform } = engine;
  try {
    const flags = ["--quiet", ...(platform ? [`--platform=${platform}`] : [])];
    return lastLines((await engine.docker(["pull", ...flags, "--", reference], { signal })).stderr, 1);
  } catch (error) {
    if (!(error instanceof DockerCommandMissing)) throw error;
  }
  // Without a tag, the API pulls every tag.
  const tagged = /[:@][^/]+$/.test(reference) ? reference : `${reference}:latest`;
  const events = await engine.api
    .pull(tagged, { abortSignal: signal, ...(platform && { platform }) })
    .then(text)
    .catch(reasonOf);
  signal?.throwIfAborted();
  return /"error":"(.*)"/.exec(events)?.[1] ?? lastLines(events, 1);
}

/** An id stands for one image, whatever was asked for, and our own image is always the engine's kind. */
function isWanted({ platform }: Engine, reference: string, { Architecture }: ImageInspectInfo): boolean {
  const wanted = architectureOf(platform) ?? Architecture;
  return wanted === Architecture || reference.startsWith("sha256:") || reference.startsWith(`${PROBE_REPOSITORY}:`);
}

/** Describes an image, after pulling it if the engine lacks it, or has it only for another platform. */
export async function ensureImage(
  engine: Engine,
  reference: string,
  options: WorkOptions = {},
): Promise<ImageInspectInfo> {
  if (!/^\w[\w.:/@-]*$/.test(reference) || reference.includes("..")) {
    throw new StartFailed(`${JSON.stringify(reference)} is not the name of an image.`, { fix: "Correct the name." });
  }
  const inspect = () => engine.api.getImage(reference).inspect().catch(tolerate(400, 404));
  const present = await inspect();
  if (present && isWanted(engine, reference, present)) return present;
  if (reference.startsWith("sha256:")) throw new ProviderUnavailable(`The image ${reference} is not in the engine.`);
  return withProgress(options, `Pulling ${reference}`, async () => {
    const complaint = await pull(engine, reference, options.signal);
    const pulled = await inspect();
    if (pulled && isWanted(engine, reference, pulled)) return pulled;
    if (NO_SUCH_PLATFORM.test(complaint) || (pulled && !NO_ANSWER.test(complaint))) {
      throw missingPlatform(`The image ${reference}`, engine.platform ?? ownPlatform(engine));
    }
    const message = `The image ${reference} cannot be pulled: ${complaint.replace(/^Error response from daemon: /, "")}`;
    if (NO_ANSWER.test(complaint)) throw new ProviderUnavailable(message, { fix: "Check the connection." });
    const fix = "Correct its name and tag. For a private image, run `docker login` first.";
    throw diskIsFull(complaint) ?? new StartFailed(message, { fix });
  });
}
