import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../support/errors.js";
import { decodeText, UndecodableText } from "../support/text.js";

/** The text of the `--exclude` file. A line that could match nothing is refused, since the file that it means would go. */
export function readExclusions(root: string, file: string): string {
  const path = [resolve(root, file), resolve(file)].find((path) => existsSync(path) && !statSync(path).isDirectory());
  if (!path) {
    throw new UsageError(
      `--exclude: there is no file ${file}.`,
      "Name a file of patterns, one a line, as in .gitignore.",
    );
  }
  let text: string;
  try {
    text = decodeText(readFileSync(path)).text;
  } catch (error) {
    if (!(error instanceof UndecodableText)) throw error;
    throw new UsageError(`--exclude: ${file}:${error.line} ${error.message}.`, "Save it as UTF-8.");
  }
  const index = text
    .split("\n")
    .findIndex((line) => !/^\s*#/.test(line) && /\\(?:[\p{L}\p{N}_.*]|$)/u.test(line.replaceAll("\\\\", "")));
  if (index < 0) return text;
  throw new UsageError(
    `--exclude: ${file}:${index + 1} has a \\ where a folder ends.`,
    "Write / between names, on Windows too. For a * that is part of a name, write [*].",
  );
}
