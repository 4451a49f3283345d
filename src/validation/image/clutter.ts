import { posix } from "node:path";
import { copySources } from "../../package/dockerfile/copy-sources.js";
import { type Dockerfile, flagOf, imageInstructions } from "../../package/dockerfile/dockerfile.js";
import { viewContext } from "../../package/files/context-view.js";
import { likelySecretsOf } from "../../package/files/package-files.js";
import { readBytes, unlessUnreadable } from "../../package/files/read.js";
import { secretIn } from "../../package/files/secret-files.js";
import { isKeyFixture } from "../../package/harbor/fixtures.js";
import type { Package } from "../../package/package.js";
import type { Finding, Place } from "../../support/finding.js";
import { findSecrets } from "../../support/secrets.js";
import { formatBytes } from "../../support/text.js";
import type { ImageContents } from "./contents.js";
import type { ImageFile } from "./layer.js";
import type { OwnStep } from "./own-layers.js";
import { compilerAt, isInLibrary, isThirdParty, packageCacheAt, versionControlAt } from "./paths.js";

const MAX_SECRET_FILE_BYTES = 64 * 1024;
/** Docker's recipe for apt leaves these to the base image to delete. Where one does not, a few are not worth a warning. */
const APT_DOWNLOADS = { folder: "/var/cache/apt/archives", toleratedBytes: 16 * 1024 * 1024 };
const SECRET_FIX = "Revoke it. Give secrets to the running container, or to a step with `RUN --mount=type=secret`.";

const withoutExcerpt = ({ file, line }: Place): Place => ({ file, line });

const stillThere = (image: ImageContents, { path, content }: ImageFile): string =>
  image.files.get(path)?.content === content ? "" : "; a later step deletes or replaces it, but it stays in this layer";

function clutterIn(
  source: Package,
  image: ImageContents,
  { instruction: { at, keyword }, layer, command }: OwnStep,
): Finding[] {
  const findings: Finding[] = [];
  const compilers = new Map<string, string>();
  const folders = new Map<string, { code: string; what: string; fix: string; bytes: number }>();
  for (const file of layer?.files ?? []) {
    const { path, secret, size, type } = file;
    if (type === "folder") continue;
    if (secret && !isKeyFixture(source, path, secret)) {
      const message = `${keyword} adds ${secret.kind} in ${path}, line ${secret.line}${stillThere(image, file)}`;
      findings.push({ code: "hygiene.secret", at: withoutExcerpt(at), message, fix: SECRET_FIX });
    }
    const compiler = file.mode & 0o111 ? compilerAt(path) : undefined;
    if (compiler && !compilers.has(compiler)) compilers.set(compiler, path);
    const cache = size > 0 ? packageCacheAt(path) : undefined;
    const folder = cache?.folder ?? versionControlAt(path);
    if (!folder) continue;
    const entry = folders.get(folder) ?? {
      code: cache ? "hygiene.cache" : "hygiene.version_control",
      what: cache ? `${cache.manager}'s cache` : "a version-control folder",
      fix: cache?.fix ?? "Remove it in the same RUN, or list it in .dockerignore.",
      bytes: 0,
    };
    folders.set(folder, { ...entry, bytes: entry.bytes + size });
  }
  if (compilers.size > 0) {
    const fix = "Compile in an earlier stage, and copy only the result into the last one.";
    findings.push({
      code: "hygiene.compiler",
      at,
      message: `${keyword} adds a compiler: ${[...compilers.values()].join(", ")}`,
      fix,
    });
  }
  for (const [folder, { code, what, fix, bytes }] of folders) {
    if (folder === APT_DOWNLOADS.folder && bytes < APT_DOWNLOADS.toleratedBytes) continue;
    findings.push({ code, at, message: `${keyword} leaves ${what} in ${folder} (${formatBytes(bytes)})`, fix });
  }
  const [recorded] = findSecrets(command);
  if (recorded) {
    const message = `the image's history records ${recorded.kind} for this step, from its command or a build argument`;
    findings.push({ code: "hygiene.secret", at: withoutExcerpt(at), message, fix: SECRET_FIX });
  }
  return findings;
}

/** The compilers, package caches, version-control folders and secrets that the layers above the base add. */
export const clutterOf = (source: Package, image: ImageContents): Finding[] =>
  image.ownSteps.flatMap((step) => clutterIn(source, image, step));

/** The archives that the layers above the base add, other than those that are part of an installed package. */
export const archivesOf = (image: ImageContents): Finding[] =>
  image.ownSteps.flatMap(({ instruction, layer }) => {
    const { at, keyword } = instruction;
    // What comes straight from the package is the author's, even in a folder of the system.
    const isInstalled = keyword === "RUN" || flagOf(instruction, "from") ? isThirdParty : isInLibrary;
    return (layer?.files ?? [])
      .filter(({ archive, path }) => archive && !isInstalled(path) && !packageCacheAt(path))
      .map((file) => ({
        code: "layout.archive",
        at,
        message: `${keyword} adds the archive ${file.path} (${formatBytes(file.size)})${stillThere(image, file)}`,
        fix: "Unpack and delete it in one RUN, mount it with `RUN --mount=type=bind`, or list it in .dockerignore.",
      }));
  });

/** Secrets that `ENV` and `LABEL` write into the image's settings, and those that `docker build` would copy in. */
export function secretsInRecipe(source: Package, dockerfile: Dockerfile): Finding[] {
  const instructions = imageInstructions(dockerfile);
  const findings: Finding[] = instructions.flatMap(({ keyword, at, source: text, assignments }) => {
    const settings = [...assignments].map((pair) => pair.join("=")).join(" ");
    const [secret] = /^(?:ENV|LABEL)$/.test(keyword) ? findSecrets(`${settings} ${text.replaceAll("\n", " ")}`) : [];
    const message = `${keyword} writes ${secret?.kind} into the image's settings`;
    return secret ? { code: "hygiene.secret", at: withoutExcerpt(at), message, fix: SECRET_FIX } : [];
  });

  // Our own builds leave a served package's credential files out, so no layer shows them. Anyone else's takes them.
  const context = viewContext(source);
  const copies = copySources(dockerfile).filter(
    ({ instruction }) => instruction.keyword !== "RUN" && instructions.includes(instruction),
  );
  if (!context || copies.length === 0) return findings;
  for (const path of likelySecretsOf(source)) {
    if (isThirdParty(`/package/${path}`)) continue;
    const inContext = posix.relative(context.folder, path);
    if (inContext.startsWith("..") || context.isIgnored(inContext)) continue;
    const copy = copies.find((each) =>
      context.match(each.path).some((taken) => !posix.relative(taken, inContext).startsWith("..")),
    );
    const secret =
      copy &&
      secretIn(
        path,
        unlessUnreadable(
          () => readBytes(source.root, path, MAX_SECRET_FILE_BYTES),
          () => undefined,
        ) ?? Buffer.alloc(0),
      );
    if (!secret || isKeyFixture(source, path, secret)) continue;
    const message = `with \`docker build\`, ${copy.instruction.keyword} adds ${secret.kind} in ${path}, line ${secret.line}`;
    findings.push({ code: "hygiene.secret", at: copy.at, message, fix: `List ${inContext} in ${context.ignoreFile}.` });
  }
  return findings;
}
