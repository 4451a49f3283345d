import { readdirSync, statSync } from "node:fs";
import { posix } from "node:path";
import { kindOf, readBytes, readText, resolveInside, UnreadableFile } from "../../package/files/read.js";
import { OPTIONS_FILE } from "../../package/manifest/options.js";
import type { Package } from "../../package/package.js";
import type { SandboxFile } from "../../sandbox/provider.js";

export const MAX_SCRIPT_BYTES = 16 * 1024 * 1024;
const MAX_BYTES = 512 * 1024 * 1024;
const MAX_FILES = 2000;
const FOLDER = "/openenv/oracle";

export function missingOracle({ placeOf }: Package, location: string): UnreadableFile {
  return new UnreadableFile({
    code: "oracle.broken",
    at: placeOf("capabilities.oracle.location"),
    message: `there is no oracle at ${location}`,
    fix: "Add the file, or correct the path, which is relative to the package.",
  });
}

/** The script as a container can run it, however it was saved. */
function scriptFile(pkg: Package, location: string): SandboxFile {
  const content = readText(pkg.root, location, MAX_SCRIPT_BYTES)?.text;
  if (content === undefined) throw missingOracle(pkg, location);
  if (content.startsWith("#!")) return { path: posix.join(FOLDER, location), content, mode: 0o755 };
  throw new UnreadableFile({
    code: "oracle.broken",
    at: { file: location, line: 1 },
    message: "the oracle has no #! line to run it by",
    fix: "Start it with a program of the image, such as #!/usr/bin/env node or #!/usr/bin/env python3.",
  });
}

/** Links are not followed. */
function filesAt(root: string, path: string, isDeep: boolean): string[] {
  if (kindOf(root, path) !== "folder") return kindOf(root, path) ? [path] : [];
  return readdirSync(resolveInside(root, path) as string, { withFileTypes: true }).flatMap((entry) => {
    const child = posix.join(path, entry.name);
    if (entry.name.startsWith(".")) return [];
    return entry.isFile() ? child : entry.isDirectory() && isDeep ? filesAt(root, child, true) : [];
  });
}

/** The script, then the files beside it and those that the options name, laid out as in the package. */
export function oracleFiles(pkg: Package, given: string): [SandboxFile, ...SandboxFile[]] {
  const { root, options } = pkg;
  const location = posix.normalize(given);
  const script = scriptFile(pkg, location);
  const refuse = (message: string, fix: string): UnreadableFile =>
    new UnreadableFile({ code: "oracle.broken", at: { file: OPTIONS_FILE }, message, fix });
  const named = options.oracle.files.flatMap((path) => {
    if (kindOf(root, path)) return filesAt(root, posix.normalize(path), true);
    throw refuse(`oracle.files names ${path}, which is not in the package`, "Give paths from the package's folder.");
  });
  const isSmall = (path: string): boolean => statSync(resolveInside(root, path) as string).size <= MAX_SCRIPT_BYTES;
  const folder = posix.dirname(location);
  const beside = folder === "." ? [] : filesAt(root, folder, false).filter(isSmall).slice(0, 100);
  const paths = [...new Set([...beside, ...named])].filter((path) => path !== location);
  if (paths.length > MAX_FILES)
    throw refuse(`oracle.files names over ${MAX_FILES} files`, "Name only what the oracle reads.");
  return [
    script,
    ...paths.map((path) => ({ path: posix.join(FOLDER, path), content: readBytes(root, path, MAX_BYTES) ?? "" })),
  ];
}
