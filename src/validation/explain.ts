import { UsageError } from "../support/errors.js";
import { resolveCheckId } from "./engine/selection.js";
import { loadPolicy, localEntries, type Severity, ValidationSetupError } from "./policy.js";
import { documentationOf } from "./reporters/documentation.js";

export interface CheckPage {
  id: string;
  severity: Severity;
  summary: string;
  markdown: string;
}

/** The manual page of every built-in check, in the policy's order. */
export function checkPages(): CheckPage[] {
  return localEntries(loadPolicy("v2")).map(({ check_id: id, severity }) => {
    const { page = "", summary = "" } = documentationOf(id) ?? {};
    return { id, severity, markdown: page.trimEnd(), summary };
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
