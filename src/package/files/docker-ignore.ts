import { posix } from "node:path";
import { hasWildcard } from "./paths.js";
import { kindOf, readText, UnreadableFile } from "./read.js";

export interface DockerIgnore {
  file: string;
  /** Takes a path relative to the context's folder. */
  ignores(path: string): boolean;
  /** Whether a folder is ignored, and no `!` line could bring back anything inside it. */
  ignoresAllOf(folder: string): boolean;
}

interface Rule {
  isException: boolean;
  /** What every path that it matches begins with. */
  stem: string;
  pattern: RegExp;
}

/** Whether a path is ignored, and the rules that have had an effect on it or on a folder above it. */
interface Verdict {
  isIgnored: boolean;
  applied: Set<Rule>;
}

const TOKEN = /\*\*\/?|\\.|\[(?:\\.|[^\]\\])+\]|./gsu;

const literal = (text: string): string =>
  text.replace(/[^\w/]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);

/** Throws `SyntaxError` for a pattern that Docker refuses. */
function toRegExp(pattern: string): RegExp {
  const source = pattern.replace(TOKEN, (token, index: number) => {
    if (token.startsWith("**")) {
      const rest = pattern.slice(index + token.length);
      // `**.log` matches by its end alone, whereas `a/**.log` needs a name that is just `.log`.
      const isEnding = index === 0 && token === "**" && !hasWildcard(rest) && !/[\\\]]/.test(rest);
      return rest === "" || isEnding ? ".*" : "(?:.*/)?";
    }
    if (token === "*" || token === "?") return token === "*" ? "[^/]*" : "[^/]";
    if (token === "[" || token === "\\") throw new SyntaxError();
    if (token.startsWith("[")) return token.replace(/\\(.)/gsu, (_, sign) => literal(sign));
    return literal(token.replace(/^\\/, ""));
  });
  return new RegExp(`^${source}$`, "su");
}

function toRule(line: string): Rule | [] {
  const [, exception, written = ""] = /^(!?)\s*(.*)$/s.exec(line.trim()) ?? [];
  if (line.startsWith("#") || written === "") return [];
  const pattern = posix.normalize(written).replace(/^\/(?=.)|(?<=.)\/$/gs, "");
  return { isException: exception === "!", stem: pattern.split(/[*?[\\]/)[0] ?? "", pattern: toRegExp(pattern) };
}

/** Reads the rules as BuildKit does. Throws `UnreadableFile` for a pattern that Docker refuses. */
export function parseDockerIgnore(text: string, file: string): DockerIgnore {
  const rules = text.split("\n").flatMap((line, index) => {
    try {
      return toRule(line);
    } catch {
      throw new UnreadableFile({
        at: { file, line: index + 1, excerpt: line.slice(0, 400) },
        message: "has a malformed pattern",
        fix: "Close each `[`, and write a range from low to high. `\\[` stands for the bracket itself.",
      });
    }
  });
  const folders = new Map<string, Verdict>([[".", { isIgnored: false, applied: new Set() }]]);

  // A rule that matches a folder reaches what it holds only if it changed the verdict on that folder.
  function verdictOn(path: string): Verdict {
    const parent = posix.dirname(path);
    const inherited = folders.get(parent) ?? verdictOn(parent);
    folders.set(parent, inherited);
    const verdict: Verdict = { isIgnored: false, applied: new Set() };
    for (const rule of rules) {
      const changes = rule.isException === verdict.isIgnored && rule.pattern.test(path);
      if (!changes && !inherited.applied.has(rule)) continue;
      verdict.applied.add(rule);
      verdict.isIgnored = !rule.isException;
    }
    return verdict;
  }

  const ignores = (path: string): boolean => verdictOn(path).isIgnored;
  const mayReturn = (folder: string): boolean =>
    rules.some(({ isException, stem }) => isException && (stem.startsWith(folder) || folder.startsWith(stem)));
  return { file, ignores, ignoresAllOf: (folder) => ignores(folder) && !mayReturn(`${folder}/`) };
}

/** The ignore file that governs a build, relative to the package; it need not exist. */
export function dockerIgnoreFile(root: string, dockerfile: string, context: string): string {
  const own = `${dockerfile}.dockerignore`;
  return kindOf(root, own) ? own : posix.join(context, ".dockerignore");
}

/** An ignore file as Docker on Linux would have to get it, to read it as it is meant here. */
export function dockerIgnoreText(root: string, file: string): string | undefined {
  const text = readText(root, file)?.text;
  return process.platform === "win32" ? text?.replaceAll("\\", "/") : text;
}

export function readDockerIgnore(root: string, dockerfile: string, context: string): DockerIgnore {
  const file = dockerIgnoreFile(root, dockerfile, context);
  return parseDockerIgnore(dockerIgnoreText(root, file) ?? "", file);
}
