import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "../cli.js";

/** The code block of a docs page that holds this text. */
export function documentedBlock(text, page = "cloud-sandboxes.md") {
  const blocks = [...readFileSync(join(REPOSITORY, "docs", page), "utf8").matchAll(/^```\w*\n(.*?)^```/gms)];
  return blocks.map(([, block]) => block).find((block) => block.includes(text));
}
