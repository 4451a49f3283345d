import { readFileSync } from "node:fs";
import { UsageError } from "../support/errors.js";
import { installedPath } from "../support/installation.js";
import { loadPolicy, localEntries, type Severity, ValidationSetupError } from "./policy.js";
import { resolveCheckId } from "./selection.js";

export interface CheckPage {
  id: string;
  severity: Severity;
  summary: string;
  markdown: string;
}

/** The manual page of every built-in check, in the policy's order. */
export function checkPages(): CheckPage[] {
  return localEntries(loadPolicy("v2")).map(({ check_id: id, severity }) => {
    const markdown = readFileSync(installedPath("docs", "checks", `${id}.md`), "utf8").trimEnd();
    return { id, severity, markdown, summary: (markdown.split("\n\n")[1] ?? "").replaceAll("\n", " ") };
  });
}

export function checkPage(typed: string): CheckPage {
  const pages = checkPages();
  try {
    const id = resolveCheckId(
      typed,
      pages.map((page) => page.id),
    );
    return pages.find((page) => page.id === id) as CheckPage;
  } catch (error) {
    throw error instanceof ValidationSetupError ? new UsageError(error.message, error.fix) : error;
  }
}
