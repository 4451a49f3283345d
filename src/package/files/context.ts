import { constants, type Dirent, existsSync } from "node:fs";
import { chmod, copyFile, lstat, mkdir, readdir, readlink, realpath, symlink } from "node:fs/promises";
import { dirname, join, posix, relative, resolve, sep } from "node:path";
import { BuildFailed } from "../../support/faults.js";
import { formatBytes } from "../../support/text.js";
import { readDockerIgnore } from "./docker-ignore.js";
import { isInside, kindOf, resolveInside } from "./read.js";
import { isLikelySecret } from "./secret-files.js";

export const CONTEXT_LIMITS = { depth: 64, entries: 100_000, bytes: 1024 ** 3 };
const COPIES_AT_ONCE = 16;

const JUNK = new Set(
  [
    [".git", ".ssh", ".aws", ".azure", ".config"],
    [".venv", "venv", "node_modules", "outputs", ".validation"],
    [".pytest_cache", ".mypy_cache", ".ruff_cache", "__pycache__"],
  ].flat(),
);

function withheldAs(path: string): string | undefined {
  if (JUNK.has(posix.basename(path))) return "local state";
  return isLikelySecret(path) ? "a likely secret" : undefined;
}

/** The file, or the folder above it, that keeps a path out of every build, and why. */
export function withheldPart(path: string): { part: string; reason: string } | undefined {
  let part = "";
  for (const name of path.split("/")) {
    part = posix.join(part, name);
    const reason = withheldAs(part);
    if (reason) return { part, reason };
  }
  return undefined;
}

export type ContextEntry = { path: string; mode: number } & (
  | { type: "file"; size: number }
  | { type: "directory" }
  | { type: "symlink"; target: string }
);

export interface BuildContext {
  /** The real path of the context's folder. */
  folder: string;
  /** Relative to `folder`, with `/`; a folder comes before what it holds. */
  entries: ContextEntry[];
}

export interface ContextSource {
  /** A real path. */
  root: string;
  dockerfile: string;
  context: string;
}

function ignoreRules({ root, dockerfile, context }: ContextSource) {
  const { ignores, exceptions } = readDockerIgnore(root, dockerfile, context);
  const stems = exceptions.map((pattern) => posix.join("/", pattern).split(/[*?[\\]/)[0] ?? "");
  return {
    ignores,
    /** Whether an exception could bring back something inside an ignored folder. */
    mayReturn: (folder: string): boolean =>
      stems.some((stem) => stem.startsWith(`/${folder}/`) || `/${folder}/`.startsWith(stem)),
  };
}

/** What a build may see of a package: no ignored file, local state or likely secret, and nothing behind a link. */
export async function listContext(
  source: ContextSource,
  signal?: AbortSignal,
  limits = CONTEXT_LIMITS,
): Promise<BuildContext> {
  const { root, context } = source;
  const folder = kindOf(root, context) === "folder" ? resolveInside(root, context) : undefined;
  if (folder === undefined) {
    throw new BuildFailed(`The build context ${context} is not a folder inside the package.`, {
      fix: "Set validation.execution.context to a folder of the package.",
    });
  }
  const rules = ignoreRules(source);
  const entries: ContextEntry[] = [];
  let bytes = 0;

  const refuse = (path: string, problem: string, fix = "Remove it, or list it in .dockerignore."): never => {
    const file = posix.join(context, path);
    throw new BuildFailed(`${file} ${problem}.`, { at: { file }, fix });
  };

  async function linkTarget(path: string): Promise<string> {
    const link = join(folder as string, path);
    const written = await readlink(link);
    const destination = await realpath(link).catch(() => resolve(dirname(link), written));
    if (!isInside(root, destination)) refuse(path, "is a link that leads out of the package");
    return (resolve(written) === written ? relative(dirname(link), destination) : written).replaceAll(sep, "/");
  }

  async function add(path: string, kind: Dirent): Promise<void> {
    const { size, mode } = await lstat(join(folder as string, path));
    // Windows keeps no modes; there the docker command makes everything executable too.
    const common = { path, mode: process.platform === "win32" ? 0o755 : mode & 0o777 };
    if (kind.isDirectory()) entries.push({ ...common, type: "directory" });
    else if (kind.isSymbolicLink()) entries.push({ ...common, type: "symlink", target: await linkTarget(path) });
    else if (kind.isFile()) entries.push({ ...common, type: "file", size });
    else refuse(path, "is neither a file nor a folder");
    bytes += kind.isFile() ? size : 0;
    const fix = "List what the image does not need in .dockerignore.";
    if (bytes > limits.bytes) refuse(path, `takes the build context over ${formatBytes(limits.bytes)}`, fix);
    if (entries.length > limits.entries) refuse(path, `takes the build context over ${limits.entries} files`, fix);
  }

  async function walk(parent: string, depth: number): Promise<void> {
    signal?.throwIfAborted();
    if (depth > limits.depth) refuse(parent, `is more than ${limits.depth} folders deep`);
    const children = await readdir(join(folder as string, parent), { withFileTypes: true });
    for (const child of children) {
      const path = posix.join(parent, child.name);
      const ignored = rules.ignores(path);
      if (withheldAs(path) || (ignored && !(child.isDirectory() && rules.mayReturn(path)))) continue;
      // A virtual environment is local state whatever its name, and its links lead to the system's Python.
      if (child.isDirectory() && existsSync(join(folder as string, path, "pyvenv.cfg"))) continue;
      await add(path, child);
      if (!child.isDirectory()) continue;
      await walk(path, depth + 1);
      if (ignored && entries.at(-1)?.path === path) entries.pop();
    }
  }

  await walk("", 0);
  return { folder, entries };
}

/** Copies a context into a new folder, so that the builder cannot read anything else. */
export async function copyContext({ folder, entries }: BuildContext, to: string, signal?: AbortSignal): Promise<void> {
  await mkdir(to);
  for (const { path, type, mode } of entries) {
    if (type !== "directory") continue;
    await mkdir(join(to, path));
    // We must be able to fill the folder, and to remove it later.
    await chmod(join(to, path), mode | 0o700);
  }
  for (let start = 0; start < entries.length; start += COPIES_AT_ONCE) {
    signal?.throwIfAborted();
    const copies = entries.slice(start, start + COPIES_AT_ONCE).map(async (entry) => {
      const copy = join(to, entry.path);
      if (entry.type === "file") await copyFile(join(folder, entry.path), copy, constants.COPYFILE_FICLONE);
      if (entry.type === "symlink") await symlink(entry.target, copy);
    });
    for (const copy of await Promise.allSettled(copies)) if (copy.status === "rejected") throw copy.reason;
  }
}
