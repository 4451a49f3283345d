import { type Dockerfile, parseDockerfile } from "../package/dockerfile/dockerfile.js";
import { addToFinalStage, replaceBaseImage } from "../package/dockerfile/edit.js";
import { stopOn } from "../support/fault-text.js";

export const INTERFACE_VARIABLE = "ENABLE_WEB_INTERFACE";

export const isSwitchedOn = (value: string | undefined): boolean => /^(?:true|1|yes)$/i.test(value ?? "");

export interface DockerfileEdits {
  baseImage: string | undefined;
  /** Whether the server shows its page. */
  page: boolean | undefined;
  /** New defaults for `ARG`s, for a builder that we cannot hand arguments. */
  argDefaults?: Record<string, string>;
}

/** Every line keeps its number, so that the builder's log points at the author's file. */
function withArgDefaults(text: string, defaults: Record<string, string>): string {
  const lines = text.split("\n");
  const { instructions, escapeWith } = parseDockerfile(text);
  const escaped = (value = ""): string =>
    [...value].map((sign) => (`"$${escapeWith}`.includes(sign) ? escapeWith + sign : sign)).join("");
  for (const { keyword, text: declared, assignments, at, endLine } of instructions) {
    const names = Object.keys(defaults).filter((name) => keyword === "ARG" && assignments.has(name));
    const differing = names.filter((name) => assignments.get(name) !== defaults[name]);
    if (differing.length === 0) continue;
    // Of two assignments in one instruction, the later holds.
    const added = differing.map((name) => `${name}="${escaped(defaults[name])}"`).join(" ");
    lines.fill("", at.line - 1, endLine)[at.line - 1] = `ARG ${assignments.size === 1 ? "" : `${declared} `}${added}`;
  }
  return lines.join("\n");
}

/** The package's Dockerfile with the edits that the options ask for. The author's own is never written. */
export function stagedDockerfile(original: Dockerfile, { baseImage, page, argDefaults = {} }: DockerfileEdits): string {
  if (original.stages.length === 0) {
    stopOn([{ at: { file: original.file }, message: "has no FROM line", fix: "Start it with FROM and a base image." }]);
  }
  const withArgs = withArgDefaults(original.text, argDefaults);
  const text = baseImage ? replaceBaseImage(withArgs, baseImage) : withArgs;
  const present = parseDockerfile(text).stages.at(-1)?.env.get(INTERFACE_VARIABLE);
  const isSet = page === undefined || (present !== undefined && isSwitchedOn(present) === page);
  return isSet ? text : addToFinalStage(text, `ENV ${INTERFACE_VARIABLE}=${page}`);
}
