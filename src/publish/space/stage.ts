import { posix } from "node:path";
import { allowedPlaces, findLeaks } from "../../hub/leaks.js";
import { type OutgoingFile, textFile } from "../../hub/outgoing.js";
import { readCard } from "../../package/card/card.js";
import { type Dockerfile, readDockerfile } from "../../package/dockerfile/dockerfile.js";
import { openBuildContext } from "../../package/files/build-context.js";
import { byPath } from "../../package/files/list.js";
import { isTask } from "../../package/manifest/manifest.js";
import { findPort } from "../../package/port.js";
import { UsageError } from "../../support/errors.js";
import { stopOn } from "../../support/fault-text.js";
import { formatFinding } from "../../support/finding.js";
import type { PushOptions } from "../options.js";
import type { Release } from "../release.js";
import { INTERFACE_VARIABLE, isSwitchedOn, stagedDockerfile } from "../staged-dockerfile.js";
import { unshippedSources } from "../unshipped.js";
import { servesPage, stagedReadme, unacceptableValues } from "./card.js";
import type { SpaceValues } from "./values.js";

/** A commit through the Hub's API carries no file modes, so a script that is run by its name fails there. */
function warnOfLostModes({ files, warn }: Release, { instructions, text }: Dockerfile): void {
  if (text.includes("chmod")) return;
  const scripts = files.filter(({ mode }) => mode & 0o100).map(({ path }) => posix.basename(path));
  for (const {
    keyword,
    words: [program = ""],
    at,
  } of instructions) {
    const name = posix.basename(program);
    if (!["RUN", "CMD", "ENTRYPOINT"].includes(keyword) || !program.includes("/") || !scripts.includes(name)) continue;
    warn(formatFinding({ at, message: `${name} will not be executable in the Space. Copy it with COPY --chmod=755.` }));
  }
}

/** The files of the Space. Stops on all that would break its build or leak. */
export async function stageSpace(release: Release, values: SpaceValues, options: PushOptions): Promise<OutgoingFile[]> {
  const { source } = release;
  const dockerfile = readDockerfile(source, values.variables);
  const context = openBuildContext(source);
  if (isTask(source.manifest) || !dockerfile || !context) {
    throw new UsageError("A Harbor task has no server to run as a Space.", "Push its image with --registry PREFIX.");
  }
  if (context.folder !== ".") {
    const message = `the build context is ${context.folder}, but a Space always builds from the package's root`;
    const fix = "Write the COPY sources from the root and remove `context`, or push an image with --registry.";
    stopOn([{ at: source.placeOf("execution.context"), message, fix }]);
  }

  const card = readCard(source);
  const authorsChoice = dockerfile.stages.at(-1)?.env.get(INTERFACE_VARIABLE);
  const page = options.interface ?? (authorsChoice === undefined || isSwitchedOn(authorsChoice));
  const isPageOn = isSwitchedOn(values.variables[INTERFACE_VARIABLE] ?? String(page));
  const hasPage = isPageOn && (await servesPage(release.files));
  const readme = textFile("README.md", stagedReadme(release, card, findPort(source, values.variables), hasPage));
  const ignoreFile = release.files.find(({ path }) => path === context.ignoreFile);

  const staged = new Map<string, OutgoingFile>(release.files.map((file) => [file.path, file]));
  // The author's own files are searched, so that a line number is one that they can look up.
  const searched = staged.has(readme.path) ? release.files : [...release.files, readme];
  const leakOptions = { allowed: allowedPlaces(options.allowSecrets), known: values.secrets, signal: options.signal };
  stopOn([
    ...unshippedSources(release, values.variables),
    ...unacceptableValues(card),
    ...(await findLeaks(searched, leakOptions)),
  ]);
  warnOfLostModes(release, dockerfile);

  staged.set(readme.path, readme);
  staged.set("Dockerfile", textFile("Dockerfile", stagedDockerfile(dockerfile, options.baseImage, page)));
  if (ignoreFile) staged.set(".dockerignore", { ...ignoreFile, path: ".dockerignore" });
  return [...staged.values()].sort(byPath);
}
