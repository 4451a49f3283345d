import { type Dockerfile, type Instruction, imageInstructions } from "../../package/dockerfile/dockerfile.js";
import type { Package } from "../../package/package.js";
import { tableAt } from "../../support/json.js";

export const LABEL_NAMES = ["title", "version", "description"] as const;
export type LabelName = (typeof LABEL_NAMES)[number];

export const labelKey = (name: LabelName): string => `org.opencontainers.image.${name}`;

/** The value that the manifest gives a label. A name that is only taken from the folder is none. */
export function expectedLabel({ manifest, document }: Package, name: LabelName): string | undefined {
  const isNamed = document?.name ?? tableAt(document, "task").name;
  return (
    { title: isNamed ? manifest.name : undefined, version: manifest.version, description: undefined }[name] || undefined
  );
}

/** The last instruction that sets a label in the image, and the value that it gives. */
export function writtenLabel(
  dockerfile: Dockerfile,
  name: LabelName,
): { value: string; instruction: Instruction } | undefined {
  const instruction = imageInstructions(dockerfile).findLast(
    ({ keyword, assignments }) => keyword === "LABEL" && assignments.has(labelKey(name)),
  );
  return instruction && { value: instruction.assignments.get(labelKey(name)) ?? "", instruction };
}

/** A value as a Dockerfile must spell it to mean just that text. */
export const quoteLabel = (value: string, escapeWith = "\\"): string =>
  `"${[...value.replace(/\s*[\r\n]\s*/g, " ")].map((character) => (`"$${escapeWith}`.includes(character) ? escapeWith + character : character)).join("")}"`;
