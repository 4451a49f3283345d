import { hasCommit, isCommit, isNumberedTag, isVersionedUrl } from "./versions.js";

export interface Requirement {
  /** Normalised; empty for a bare address. */
  name: string;
  /** Such as `>=1,<2`, without blanks. */
  specifier: string;
  url?: string | undefined;
  /** Whether a marker limits it to some platforms. */
  conditional: boolean;
  text: string;
}

export const normalName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");

/** Reads a requirement as PEP 508 and pip write them. */
export function parseRequirement(line: string): Requirement {
  const [wanted = "", marker] = line.split(";");
  const text = wanted.trim();
  const conditional = marker !== undefined;
  if (/^[\w+]+:\/\//.test(text)) {
    return { name: normalName(/[#&]egg=([\w.-]+)/.exec(text)?.[1] ?? ""), specifier: "", url: text, conditional, text };
  }
  const [, name = text, rest = ""] = /^([\w.-]+)\s*(?:\[[^\]]*\])?\s*(.*)$/s.exec(text) ?? [];
  const url = /^@\s*(\S+)/.exec(rest)?.[1];
  return { name: normalName(name), specifier: url ? "" : rest.replace(/[\s()]/g, ""), url, conditional, text };
}

export function isExact({ specifier, url }: Requirement): boolean {
  if (url === undefined) return specifier.split(",").some((clause) => /^===?[^*]+$/.test(clause));
  if (url.startsWith("file:")) return true;
  if (!/^(?:git|hg|svn|bzr)\+/.test(url)) return hasCommit(url) || isVersionedUrl(url);
  const revision = /@([^@/#]+)(?:#.*)?$/.exec(url)?.[1] ?? "";
  return isCommit(revision) || isNumberedTag(revision);
}

const releaseOf = (version: string): number[] | undefined =>
  /^v?\d+(?:\.\d+)*(?:\+.*)?$/.test(version)
    ? version
        .replace(/^v|\+.*/g, "")
        .split(".")
        .map(Number)
    : undefined;

function compare(left: number[], right: number[]): number {
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const difference = (left[index] ?? 0) - (right[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** Whether a specifier, Poetry's `^` and `~` included, rules a version out. Pre-releases and the like never are. */
export function rulesOut(specifier: string, version: string): boolean {
  const have = releaseOf(version);
  if (!have) return false;
  return specifier.split(",").some((clause) => {
    const [, operator = "==", bound = "", wildcard] = /^(===?|[<>!~]=|[<>^~])?(.*?)(\.\*)?$/.exec(clause) ?? [];
    const want = releaseOf(bound);
    if (!want) return false;
    const order = compare(have, want);
    const shares = (length: number): boolean => compare(have.slice(0, length), want.slice(0, length)) === 0;
    const equal = wildcard ? shares(want.length) : order === 0;
    const allowed: Record<string, boolean> = {
      "==": equal,
      "===": equal,
      "!=": !equal,
      ">=": order >= 0,
      "<=": order <= 0,
      ">": order > 0,
      "<": order < 0,
      "~=": order >= 0 && shares(want.length - 1),
      "~": order >= 0 && shares(Math.min(want.length, 2)),
      "^": order >= 0 && shares(want.findIndex((part) => part > 0) + 1 || want.length),
    };
    return !allowed[operator];
  });
}

/** The logical lines of a requirements file, without comments and hashes. Lines count from 1. */
export function requirementLines(text: string): { text: string; line: number }[] {
  const lines: { text: string; line: number }[] = [];
  let continued = false;
  for (const [index, raw] of text.split("\n").entries()) {
    const content = raw.replace(/(?:^|\s)#.*/, "").trim();
    const part = content.replace(/\\$/, "").replace(/(?:^|\s)--(?:hash|config-settings)[= ]\S+/g, "");
    const last = lines.at(-1);
    if (continued && last) last.text = `${last.text} ${part}`.trim();
    else if (content) lines.push({ text: part.trim(), line: index + 1 });
    continued = content.endsWith("\\");
  }
  return lines;
}
