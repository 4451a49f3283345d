import { existsSync, readdirSync, readFileSync } from "node:fs";
import { installedPath } from "../support/installation.js";

/** One row of a page's `## Findings` table. */
export interface CodeDocumentation {
  code: string;
  /** The check whose page has it; undefined for a code that any check can give. */
  check: string | undefined;
  level: string;
  cause: string;
  fix: string;
}

const SHARED_PAGE = "README.md";

/** The page that `openenv explain` prints, and its first paragraph. A library user's own check has none. */
export function documentationOf(id: string): { summary: string; page: string } | undefined {
  const path = installedPath("docs", "checks", `${id}.md`);
  if (!/^\w+\.\w+$/.test(id) || !existsSync(path)) return undefined;
  const page = readFileSync(path, "utf8");
  return { summary: (page.split(/\r?\n\r?\n/)[1] ?? id).replace(/\s+/g, " ").trim(), page };
}

function codesOn(file: string): CodeDocumentation[] {
  const sections = readFileSync(installedPath("docs", "checks", file), "utf8").split(/^## /m);
  const rows = sections.find((section) => /^Findings\s*$/m.test(section))?.match(/^\| *`.*/gm) ?? [];
  return rows.map((row) => {
    const [, code = "", level = "", cause = "", fix = ""] = row
      .split(/(?<!\\)\|/)
      .map((cell) => cell.trim().replaceAll("\\|", "|"));
    const check = file === SHARED_PAGE ? undefined : file.replace(/\.md$/, "");
    return { code: code.replaceAll("`", ""), check, level, cause, fix };
  });
}

let codes: CodeDocumentation[] | undefined;

export function documentedCodes(): CodeDocumentation[] {
  codes ??= readdirSync(installedPath("docs", "checks"))
    .filter((file) => file.endsWith(".md"))
    .flatMap(codesOn);
  return codes;
}

export const documentationOfCode = (code: string): CodeDocumentation | undefined =>
  documentedCodes().find((documented) => documented.code === code);
