import { parse as parseToml } from "smol-toml";
import { readCard } from "../package/card/card.js";
import { readText } from "../package/files/read.js";
import type { Package } from "../package/package.js";
import type { JsonObject } from "../support/json.js";
import { tableAt } from "../support/json.js";

/** The places where an author describes a package, the manifest first. One that cannot be read is passed over. */
function descriptions({ root, document }: Package): JsonObject[] {
  const readers = [
    () => document,
    () => document?.task ?? document?.metadata,
    () => parseToml(readText(root, "pyproject.toml")?.text ?? "").project,
    () => JSON.parse(readText(root, "package.json")?.text ?? "{}"),
    () => {
      const { short_description, tags } = readCard({ root })?.values ?? {};
      return { description: short_description, tags };
    },
  ];
  return readers.map((read) => {
    try {
      return tableAt(read());
    } catch {
      return {};
    }
  });
}

/** What the package says under a key such as `version`, wherever it first does. */
export const statedText = (source: Package, key: string): string | undefined =>
  descriptions(source)
    .map((table) => table[key])
    .find((value): value is string => typeof value === "string" && value.trim() !== "");

/** The package's own topics, without the tag that all of them have. */
export const statedTags = (source: Package): string[] | undefined =>
  descriptions(source)
    .map(({ tags }) =>
      (Array.isArray(tags) ? tags : []).filter((tag) => typeof tag === "string" && tag.trim() && tag !== "openenv"),
    )
    .find((tags) => tags.length > 0);

/** One line of at most `length` characters, cut between words. */
export function shortened(text: string, length: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (line.length <= length) return line;
  const head = line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "");
  return `${head.replace(/[\s,;:]+\S*$/, "") || head}…`;
}
