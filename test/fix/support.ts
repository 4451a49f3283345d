import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { applyFixes } from "../../src/adopt/apply.js";
import { proposeFixes } from "../../src/adopt/propose.js";
import { folderWith } from "../support/folders.js";

/** Fixes these files, and makes sure that a second time would change nothing. */
export async function fixed(files, options = { skipBuild: true }) {
  const root = folderWith(files);
  const proposal = await proposeFixes(root, options);
  await applyFixes(proposal);
  expect((await proposeFixes(root, options)).changes.map(({ diff }) => diff)).toEqual([]);
  return {
    root,
    paths: proposal.changes.map(({ path }) => path),
    notes: proposal.notes.map(({ message, detail }) => `${message} ${detail ?? ""}`).join("\n"),
    read: (path, encoding = "utf8") => readFileSync(join(root, path), encoding),
  };
}
