import { text } from "node:stream/consumers";
import type { ImageInspectInfo } from "dockerode";
import { ProviderUnavailable, StartFailed } from "../../support/faults.js";
import { type WorkOptions, withProgress } from "../../support/progress.js";
import { lastLines } from "../../support/text.js";
import { DockerCommandMissing } from "./command.js";
import { type Engine, reasonOf, tolerate } from "./engine.js";
import { diskIsFull, NO_ANSWER } from "./engine-errors.js";

/** Returns the complaint, if there is one. */
async function pull(engine: Engine, reference: string, signal: AbortSignal | undefined): Promise<string> {
  try {
    return lastLines((await engine.docker(["pull", "--quiet", "--", reference], { signal })).stderr, 1);
  } catch (error) {
    if (!(error instanceof DockerCommandMissing)) throw error;
  }
  // Without a tag, the API pulls every tag.
  const tagged = /[:@][^/]+$/.test(reference) ? reference : `${reference}:latest`;
  const events = await engine.api.pull(tagged, { abortSignal: signal }).then(text).catch(reasonOf);
  signal?.throwIfAborted();
  return /"error":"(.*)"/.exec(events)?.[1] ?? lastLines(events, 1);
}

/** Describes an image, after pulling it if the engine lacks it. */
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
  if (present) return present;
  if (reference.startsWith("sha256:")) throw new ProviderUnavailable(`The image ${reference} is not in the engine.`);
  return withProgress(options, `Pulling ${reference}`, async () => {
    const complaint = await pull(engine, reference, options.signal);
    const pulled = await inspect();
    if (pulled) return pulled;
    const message = `The image ${reference} cannot be pulled: ${complaint.replace(/^Error response from daemon: /, "")}`;
    if (NO_ANSWER.test(complaint)) throw new ProviderUnavailable(message, { fix: "Check the connection." });
    const fix = "Correct its name and tag. For a private image, run `docker login` first.";
    throw diskIsFull(complaint) ?? new StartFailed(message, { fix });
  });
}
