import { type Dockerfile, parseDockerfile } from "../package/dockerfile/dockerfile.js";
import { addToFinalStage, replaceBaseImage } from "../package/dockerfile/edit.js";
import { stopOn } from "../support/fault-text.js";

export const INTERFACE_VARIABLE = "ENABLE_WEB_INTERFACE";

export const isSwitchedOn = (value: string | undefined): boolean => /^(?:true|1|yes)$/i.test(value ?? "");

/** The package's Dockerfile with the edits that the options ask for. The author's own is never written. */
export function stagedDockerfile(
  original: Dockerfile,
  baseImage: string | undefined,
  page: boolean | undefined,
): string {
  if (original.stages.length === 0) {
    stopOn([{ at: { file: original.file }, message: "has no FROM line", fix: "Start it with FROM and a base image." }]);
  }
  const text = baseImage ? replaceBaseImage(original.text, baseImage) : original.text;
  const present = parseDockerfile(text).stages.at(-1)?.env.get(INTERFACE_VARIABLE);
  const isSet = page === undefined || (present !== undefined && isSwitchedOn(present) === page);
  return isSet ? text : addToFinalStage(text, `ENV ${INTERFACE_VARIABLE}=${page}`);
}
