import { posix } from "node:path";
import { UnreadableFile } from "../../package/files/read.js";
import { type JsonObject, tableAt } from "../../support/json.js";
import type { BuildFile } from "./stage-files.js";
import type { Step } from "./steps.js";

const PARSERS = {
  JSON: async (text: string): Promise<unknown> => JSON.parse(text),
  TOML: async (text: string): Promise<unknown> => (await import("smol-toml")).parse(text),
  YAML: async (text: string): Promise<unknown> =>
    (await import("yaml")).parseAllDocuments(text, { uniqueKeys: false, logLevel: "silent" }).at(-1)?.toJS(),
};

const parsed = new WeakMap<BuildFile, JsonObject>();

/** Throws `UnreadableFile` if the file does not parse. */
export async function readDocument(file: BuildFile, format: keyof typeof PARSERS): Promise<JsonObject> {
  const text = file.read() ?? "";
  try {
    if (!parsed.has(file)) parsed.set(file, tableAt(await PARSERS[format](text)));
  } catch (error) {
    // The TOML parser tells the line.
    const { line } = error as { line?: number };
    const fix = "Fix it; if it is a lockfile, have the package manager write it again.";
    throw new UnreadableFile({ code: "file.syntax", at: file.placeOf(line), message: `is not valid ${format}`, fix });
  }
  return parsed.get(file) ?? {};
}

/** The nearest file of a name in a folder or above it, as package managers look for a project. */
export function findUpwards(step: Step, folder: string, name: string): BuildFile | undefined {
  for (let at = posix.resolve(step.folder, folder); ; at = posix.dirname(at)) {
    const file = step.find(posix.join(at, name));
    if (file || at === "/") return file;
  }
}

/** The first line of a file that holds a text, counted from 1. */
export function lineWith(file: BuildFile, text: string): number | undefined {
  const index = (file.read() ?? "").split("\n").findIndex((line) => line.includes(text));
  return index < 0 ? undefined : index + 1;
}
