import { existsSync, readFileSync } from "node:fs";
import { installedPath } from "../../support/installation.js";

/** The page that `openenv explain` prints, and its first paragraph. A library user's own check has none. */
export function documentationOf(id: string): { summary: string; page: string } | undefined {
  const path = installedPath("docs", "checks", `${id}.md`);
  if (!/^\w+\.\w+$/.test(id) || !existsSync(path)) return undefined;
  const page = readFileSync(path, "utf8");
  return { summary: (page.split(/\r?\n\r?\n/)[1] ?? id).replace(/\s+/g, " ").trim(), page };
}
