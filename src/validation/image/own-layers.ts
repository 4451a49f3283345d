import { type Dockerfile, type Instruction, imageInstructions } from "../../package/dockerfile/dockerfile.js";
import type { Layer } from "./layer.js";

const CHANGES_FILES = /^(?:RUN|COPY|ADD)$/;
/** As BuildKit, the classic builder and Buildah write a step that sets something and runs nothing. */
const SETTING =
  /^(?:\|\d+ .*?)?(?:\/bin\/\w*sh .*?-c #\(nop\) +)?(?:ARG|CMD|ENTRYPOINT|ENV|EXPOSE|HEALTHCHECK|LABEL|MAINTAINER|ONBUILD|SHELL|STOPSIGNAL|USER|VOLUME|WORKDIR) /;

/** A step of the image's history that is the package's and not its base's. */
export interface OwnStep {
  instruction: Instruction;
  command: string;
  /** Undefined if it changed no file. */
  layer: Layer | undefined;
}

/**
 * Pairs the end of an image's history with the Dockerfile's `RUN`, `COPY` and `ADD`. This needs no look at the base
 * image, which BuildKit does not keep.
 */
export function ownSteps(dockerfile: Dockerfile, history: string[], madeLayer: boolean[], layers: Layer[]): OwnStep[] {
  const instructions = imageInstructions(dockerfile).filter(({ keyword }) => CHANGES_FILES.test(keyword));
  const below = [...layers];
  const steps: OwnStep[] = [];
  for (let back = 1; back <= history.length && instructions.length > 0; back++) {
    const command = history.at(-back) ?? "";
    const layer = madeLayer.at(-back) ? below.pop() : undefined;
    const isSetting = SETTING.test(command) && (command.includes("#(nop)") || !command.startsWith("|"));
    const instruction = isSetting ? undefined : instructions.pop();
    if (instruction) steps.unshift({ instruction, command, layer });
  }
  return steps;
}
