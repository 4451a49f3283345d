import { lstatSync, readdirSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { codeOf, UsageError } from "../support/errors.js";
import { PLACEHOLDER_NAME } from "./catalogue.js";

const MAX_NAME_LENGTH = 64;
// A name becomes that of an npm or Python project, an image and a Space, so it keeps to what all of them accept.
const NAME = /^[A-Za-z][A-Za-z0-9]*(?:[._-][A-Za-z0-9]+)*$/;
const RESERVED = /^(?:node_modules|(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?|.*\.git)$/i;
/** A folder that holds only these counts as empty, so a fresh `git init` will do. */
const HARMLESS = new Set([".git", ".DS_Store", "Thumbs.db"]);

export interface Destination {
  name: string;
  /** Absolute. */
  folder: string;
}

export function suggestName(name: string): string {
  const suggestion = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^A-Za-z0-9]+/g, "-")
    .replace(/^[^A-Za-z]+/, "")
    .slice(0, MAX_NAME_LENGTH)
    .replace(/-$/, "");
  return suggestion && !RESERVED.test(suggestion) ? suggestion : PLACEHOLDER_NAME;
}

function nameProblem(name: string): string | undefined {
  if (name.length > MAX_NAME_LENGTH) return `The name is longer than ${MAX_NAME_LENGTH} characters.`;
  if (RESERVED.test(name)) return `The name "${name}" is reserved by npm, git or Windows.`;
  if (NAME.test(name)) return undefined;
  return `"${name}" cannot be a name: start with a letter, then use ASCII letters and digits, joined by single "-", "_" or ".".`;
}

function occupancyProblem(folder: string): string | undefined {
  try {
    if (!lstatSync(folder, { throwIfNoEntry: false })) return undefined;
  } catch (error) {
    if (codeOf(error) !== "ENOTDIR") throw error;
    return `${folder} cannot be made: part of its path is a file.`;
  }
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return `${folder} exists and is not a folder.`;
  const entry = readdirSync(folder).find((each) => !HARMLESS.has(each));
  return entry && `${folder} is not empty: it holds ${entry}.`;
}

/** Where a new package goes. `path` is its name, or a path that ends in it. Throws unless the place is free. */
export function findDestination(path: string, outputDir = "."): Destination {
  if (!path.trim()) throw new UsageError("The name is empty.", `Try ${PLACEHOLDER_NAME}.`);
  const folder = resolve(outputDir, path);
  const name = basename(folder);
  const badName = nameProblem(name);
  if (badName) throw new UsageError(badName, `Try ${suggestName(name)}.`);
  const occupied = occupancyProblem(folder);
  if (occupied) throw new UsageError(occupied, "Choose another name, or another place with --output-dir.");
  return { name, folder };
}
