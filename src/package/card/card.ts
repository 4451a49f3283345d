import type { Place } from "../../support/finding.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { DecodedText } from "../../support/text.js";
import { readText, UnreadableFile } from "../files/read.js";
import { parseYaml, YAML_LIMITS } from "../manifest/yaml.js";
import type { Package } from "../package.js";
import { perPackage } from "../per-package.js";

const FILE = "README.md";
const MAX_README_BYTES = 8 * 1024 * 1024;
const FRONT_MATTER = /^(\s*---[ \t]*\n)((?:.*\n)*?)---[ \t]*(?:\n|$)/;

/** A Space's settings: the YAML front matter of the root README. */
export interface Card {
  readme: DecodedText;
  /** Where the YAML lies in `readme.text`; undefined without front matter. */
  span: { start: number; end: number } | undefined;
  values: JsonObject;
  placeOf(key: string): Place;
}

/** Throws `UnreadableFile` if the front matter is no YAML mapping. */
export function parseCard(readme: DecodedText): Card {
  const [, opening, settings] = FRONT_MATTER.exec(readme.text.slice(0, YAML_LIMITS.bytes)) ?? [];
  if (opening === undefined || settings === undefined) {
    return { readme, span: undefined, values: {}, placeOf: () => ({ file: FILE, line: 1 }) };
  }
  const span = { start: opening.length, end: opening.length + settings.length };
  const yaml = parseYaml(FILE, readme.text, span.start, span.end);
  const values = yaml.root.value ?? {};
  if (!isObject(values)) {
    const fix = "Write the Space's settings as `key: value` lines between the two `---` lines.";
    throw new UnreadableFile({
      code: "file.syntax",
      at: yaml.placeOf([]),
      message: "the front matter must be a mapping",
      fix,
    });
  }
  return { readme, span, values, placeOf: (key) => yaml.placeOf([key]) };
}

/** Undefined if the package has no README.md. Throws `UnreadableFile`. */
export const readCard = perPackage(({ root }: Pick<Package, "root">): Card | undefined => {
  const readme = readText(root, FILE, MAX_README_BYTES);
  return readme && parseCard(readme);
});
