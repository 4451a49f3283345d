import { posix } from "node:path";
import { crowdedFolders } from "../../hub/limits.js";
import { FileBlob, type OutgoingFile, textFile } from "../../hub/outgoing.js";
import { referenceArgs, withPackageArgs } from "../../launch/build-args.js";
import { readCard } from "../../package/card/card.js";
import { type Dockerfile, readDockerfile } from "../../package/dockerfile/dockerfile.js";
import type { ContextEntry, StagedBuild } from "../../package/files/context.js";
import { contextOfFiles } from "../../package/files/context-selection.js";
import { viewContext } from "../../package/files/context-view.js";
import { dockerIgnoreText, parseDockerIgnore } from "../../package/files/docker-ignore.js";
import { lfsPointers } from "../../package/files/findings.js";
import { byPath } from "../../package/files/paths.js";
import { isTask } from "../../package/manifest/manifest.js";
import { findPort } from "../../package/port.js";
import { UsageError } from "../../support/errors.js";
import { stopOn } from "../../support/fault-text.js";
import { formatFinding } from "../../support/finding.js";
import type { PushOptions } from "../options.js";
import { missingSources, secretsIn } from "../preflight.js";
import type { Release } from "../release.js";
import { INTERFACE_VARIABLE, isSwitchedOn, stagedDockerfile } from "../staged-dockerfile.js";
import { servesPage, stagedReadme, unacceptableValues } from "./card.js";
import type { SpaceValues } from "./values.js";

/** A commit through the Hub's API carries no file modes, so a script that is run by its name fails there. */
function warnOfLostModes({ files, warn }: Release, { instructions, text }: Dockerfile): void {
  if (text.includes("chmod")) return;
  // Windows has no modes to go by, and a file that is run by its name needs one in any case.
  const scripts = files.map(({ path }) => posix.basename(path));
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

/** The rules that our builds follow, in UTF-8, under each name that the builder of a root `Dockerfile` would read. */
function ignoreFiles({ source, files }: Release, governing: string): OutgoingFile[] {
  const text = dockerIgnoreText(source.root, governing);
  const isNeeded = (name: string): boolean =>
    files.some(({ path }) => path === name) || (name === ".dockerignore" && text !== undefined);
  return [".dockerignore", "Dockerfile.dockerignore"].filter(isNeeded).map((name) => textFile(name, text ?? ""));
}

/** The files of the Space. Stops on all that would break its build or leak. */
export async function stageSpace(release: Release, values: SpaceValues, options: PushOptions): Promise<OutgoingFile[]> {
  const { source } = release;
  const dockerfile = readDockerfile(source, values.variables);
  const context = viewContext(source);
  if (isTask(source.manifest) || !dockerfile || !context) {
    throw new UsageError("A Harbor task has no server to run as a Space.", "Push its image with --registry PREFIX.");
  }
  if (context.folder !== ".") {
    const message = `the build context is ${context.folder}, but a Space always builds from the package's root`;
    const fix = "Write the COPY sources from the root and remove `context`, or push an image with --registry.";
    stopOn([{ at: source.placeOf("execution.context"), message, fix }]);
  }

  // Before any file is read, which takes minutes where there are this many.
  stopOn(crowdedFolders(release.files));

  const card = readCard(source);
  const authorsChoice = dockerfile.stages.at(-1)?.env.get(INTERFACE_VARIABLE);
  const page = options.interface ?? (authorsChoice === undefined || isSwitchedOn(authorsChoice));
  const isPageOn = isSwitchedOn(values.variables[INTERFACE_VARIABLE] ?? String(page));
  const hasPage = await servesPage(release.files, isPageOn);
  const readme = textFile("README.md", stagedReadme(release, card, findPort(source, values.variables), hasPage));

  const staged = new Map<string, OutgoingFile>(release.files.map((file) => [file.path, file]));
  // The author's own files are searched, so that a line number is one that they can look up.
  const searched = staged.has(readme.path) ? release.files : [...release.files, readme];
  const { buildArgs } = withPackageArgs(source, { buildArgs: values.variables });
  stopOn([
    ...missingSources(release, buildArgs),
    ...lfsPointers(release.files),
    ...unacceptableValues(card),
    ...(await secretsIn(release, searched, options, values.secrets)),
  ]);
  warnOfLostModes(release, dockerfile);

  const recipe = stagedDockerfile(dockerfile, {
    baseImage: options.baseImage,
    page,
    argDefaults: referenceArgs(source),
  });
  for (const file of [readme, textFile("Dockerfile", recipe), ...ignoreFiles(release, context.ignoreFile)])
    staged.set(file.path, file);
  return [...staged.values()].sort(byPath);
}

/** The build that the Hub makes of a Space's files, none of which is executable there. */
export async function spaceBuild({ source }: Release, files: OutgoingFile[]): Promise<StagedBuild> {
  const textOf = async (name: string): Promise<string> => {
    const file = files.find(({ path }) => path === name);
    return file ? new FileBlob(file).text() : "";
  };
  const { ignores } = parseDockerIgnore(await textOf(".dockerignore"), ".dockerignore");
  const entries = files.map((file): ContextEntry => ({ ...file, type: "file", mode: 0o644 }));
  return { recipe: await textOf("Dockerfile"), context: contextOfFiles(source.root, entries, ignores) };
}
