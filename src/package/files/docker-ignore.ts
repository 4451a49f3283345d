import { posix } from "node:path";
import dockerignore from "@balena/dockerignore";
import { kindOf, readText, UnreadableFile } from "./read.js";

export interface DockerIgnore {
  /** The file that governs the build, relative to the package; it need not exist. */
  file: string;
  /** Takes a path relative to the context's folder. */
  ignores(path: string): boolean;
  /** The patterns after a `!`. */
  exceptions: string[];
}

// The library's types describe a default export, but it is the module itself.
const rulesOf = (patterns: string[]): { ignores(path: string): boolean } =>
  (dockerignore as unknown as typeof dockerignore.default)({ ignorecase: false }).add(patterns);

/** Docker takes these characters as they are, where the library would read a regular expression. */
const withLiterals = (line: string): string =>
  line.replace(/\\.|\[[^\]]*\]|([+()|{}])/g, (whole, literal) => (literal ? `[${literal}]` : whole));

function isWellFormed(pattern: string): boolean {
  try {
    rulesOf([pattern]).ignores("a");
    return true;
  } catch {
    return false;
  }
}

/** Throws `UnreadableFile`, as for a pattern that Docker refuses. */
export function readDockerIgnore(root: string, dockerfile: string, context: string): DockerIgnore {
  const own = `${dockerfile}.dockerignore`;
  const file = kindOf(root, own) ? own : posix.join(context, ".dockerignore");
  const lines = readText(root, file)?.text.split("\n") ?? [];
  const index = lines.findIndex((line) => /[[\\]/.test(line) && !isWellFormed(withLiterals(line)));
  if (index >= 0) {
    throw new UnreadableFile({
      at: { file, line: index + 1, excerpt: lines[index]?.slice(0, 400) },
      message: "has a malformed pattern",
      fix: "Close each `[`, and write a range from low to high. `\\[` stands for the bracket itself.",
    });
  }
  const rules = rulesOf(lines.map(withLiterals));
  return {
    file,
    ignores: (path) => rules.ignores(path),
    exceptions: lines.flatMap((line) => /^\s*!\s*(.+)/.exec(line)?.[1] ?? []),
  };
}
