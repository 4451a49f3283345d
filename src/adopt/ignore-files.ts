import { posix } from "node:path";
import gitignore from "ignore";
import { copySources } from "../package/dockerfile/copy-sources.js";
import { readDockerfile } from "../package/dockerfile/dockerfile.js";
import { viewContext } from "../package/files/context-view.js";
import { likelySecretsOf } from "../package/files/package-files.js";
import { kindOf } from "../package/files/read.js";
import { isSecretFileName } from "../package/files/secret-files.js";
import type { Package } from "../package/package.js";
import { appended, type Draft } from "./draft.js";

const HEADING = "# Local state and secrets";
/** What working on a package leaves in its folder. */
const LOCAL_FOLDERS = [".venv", "venv", "node_modules", "__pycache__", ".pytest_cache", "outputs"];

const literal = (path: string): string => path.replace(/[*?[\\]|^[#!]/g, "\\$&");

function add(draft: Draft, file: string, patterns: string[], reason: string): void {
  if (patterns.length > 0)
    draft.write(file, appended(draft.read(file), `${[HEADING, ...patterns].join("\n")}\n`), reason);
}

function fixDockerIgnore(source: Package, draft: Draft, secrets: string[], buildArgs?: Record<string, string>): void {
  const dockerfile = readDockerfile(source, buildArgs);
  const context = viewContext(source);
  if (!dockerfile || !context) return;
  const copied = copySources(dockerfile).map(({ path }) => path);
  const copiesAll = copied.some((path) => path === "." || path === "*");
  const isNew = !kindOf(source.root, context.ignoreFile);
  // Leaving out what the Dockerfile asks for by name would break the build.
  const isNamed = (path: string): boolean => copied.some((name) => `/${name}/`.includes(`/${path}/`));
  const isTaken = (path: string): boolean =>
    !path.startsWith("..") &&
    !isNamed(path) &&
    !context.isIgnored(path) &&
    (copiesAll || copied.some((name) => path.startsWith(`${name}/`)));
  const usual = [".git", ".env", ...LOCAL_FOLDERS].filter((name) => isTaken(name) && (isNew || context.kindOf(name)));
  const found = secrets
    .map((path) => posix.relative(context.folder, path))
    .filter((path) => isTaken(path) && !usual.includes(path));
  const patterns = [...usual.map((name) => (name === "__pycache__" ? `**/${name}` : name)), ...found.map(literal)];
  add(draft, context.ignoreFile, patterns, "keep local state and secrets out of the image");
}

function fixGitIgnore({ root }: Package, draft: Draft, secrets: string[]): void {
  const rules = gitignore({ ignorecase: false }).add(draft.read(".gitignore"));
  const folders = LOCAL_FOLDERS.filter((name) => kindOf(root, name) === "folder").map((name) => `${name}/`);
  // A file that the author has brought back with `!` is meant to be kept.
  const loose = [...folders, ...secrets].filter((path) => !Object.values(rules.test(path)).some(Boolean));
  add(draft, ".gitignore", loose.map(literal), "keep local state and secrets out of git");
}

/** Lists in the ignore files what would otherwise go into the image or into git. No rule is removed. */
export function fixIgnoreFiles(source: Package, draft: Draft, buildArgs?: Record<string, string>): void {
  const secrets = likelySecretsOf(source).filter((path) => isSecretFileName(path) && !/\p{Cc}/u.test(path));
  fixDockerIgnore(source, draft, secrets, buildArgs);
  fixGitIgnore(source, draft, secrets);
}
