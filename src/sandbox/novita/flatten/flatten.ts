import type { Dockerfile, Instruction, Stage } from "../../../package/dockerfile/dockerfile.js";
import type { Place } from "../../../support/finding.js";
import { CannotFlatten, follow, type ImageConfig, type Intake, intakesOf, type StageState } from "./instructions.js";
import { call, OPEN_WORKSHOP, script, WORKSHOP } from "./scripts.js";

export interface FlatStep {
  /** For bash, as root. */
  script: string;
  /** Files of the build context that must arrive first, each as the archive `<folder>.tar`. */
  uploads: Intake[];
  at?: Place | undefined;
}

/** A build of one stage that ends with the same files as a Dockerfile of many. */
export interface FlatBuild {
  steps: FlatStep[];
  config: ImageConfig;
}

interface Handover extends Intake {
  stage: Stage;
  instruction: Instruction;
}

const lineage = (stage: Stage): Stage[] => [...(stage.parent ? lineage(stage.parent) : []), stage];

/** What a stage, and those that it starts from, take from other stages. */
function handoversTo(stage: Stage, { stages }: Dockerfile): Handover[] {
  return lineage(stage).flatMap(({ instructions, index }) =>
    instructions.flatMap((instruction) =>
      intakesOf(instruction).flatMap((intake) => {
        const from = intake.from?.toLowerCase();
        if (from === undefined) return [];
        const giver = stages.slice(0, index).findLast((earlier) => [earlier.name, `${earlier.index}`].includes(from));
        if (!giver) throw new CannotFlatten(instruction, `files from ${intake.from}, which is not an earlier stage`);
        return [{ ...intake, stage: giver, instruction }];
      }),
    ),
  );
}

/** The last stage and all that it takes files from, in the order of the file. */
function neededStages(dockerfile: Dockerfile): Stage[] {
  const needed = new Set(dockerfile.stages.slice(-1));
  for (const stage of needed) for (const handover of handoversTo(stage, dockerfile)) needed.add(handover.stage);
  return [...needed].sort((a, b) => a.index - b.index);
}

/** The one image that every needed stage starts from. */
export function baseImageOf(dockerfile: Dockerfile): string | undefined {
  const roots = neededStages(dockerfile).flatMap((stage) => lineage(stage).slice(0, 1));
  const base = roots.at(-1)?.base;
  const odd = roots.find((root) => root.base !== base);
  if (odd) throw new CannotFlatten(odd.from, `stages that start from different images (${odd.base} and ${base})`);
  if (roots[0] && base === "scratch") throw new CannotFlatten(roots[0].from, "FROM scratch");
  return base;
}

function stepFor(instruction: Instruction, state: StageState): FlatStep[] {
  const lines = follow(instruction, state);
  if (lines.length === 0) return [];
  const intakes = intakesOf(instruction);
  const fetches = intakes.flatMap(({ from, folder }) =>
    from === undefined
      ? [call("mkdir", folder), call("tar", "-xpf", `${folder}.tar`, "-C", folder), call("rm", `${folder}.tar`)]
      : // A stage that others start from runs once for each of them, so what was kept for it must last.
        [call("cp", "-a", `${folder}.kept`, folder)],
  );
  const uploads = intakes.filter(({ from }) => from === undefined);
  return [{ script: script(...fetches, ...lines), uploads, at: instruction.at }];
}

/**
 * Runs the stages one after another on one file system. After each, what later stages take from it is set aside and
 * all else is put back as it was, so a stage leaves nothing in the image that was not copied from it.
 * `dockerfile` must have been parsed with the base image's variables.
 */
export function flatten(dockerfile: Dockerfile, base: ImageConfig): FlatBuild {
  const needed = neededStages(dockerfile);
  const handovers = new Map(needed.flatMap((stage) => handoversTo(stage, dockerfile)).map((one) => [one.folder, one]));
  const steps: FlatStep[] = [{ script: OPEN_WORKSHOP, uploads: [] }];
  const add = (line: string, at?: Place) => steps.push({ script: script(line), uploads: [], at });

  function runStages(stages: Stage[], start: StageState): StageState {
    const state = { ...start };
    for (const { instructions } of stages) {
      state.hasOwnCmd = false;
      steps.push(...instructions.flatMap((instruction) => stepFor(instruction, state)));
    }
    return state;
  }

  const lineages = needed.map(lineage);
  const shared = (lineages[0] ?? []).filter((stage) => lineages.every((stages) => stages.includes(stage)));
  const start = runStages(shared, { ...base, shell: ["/bin/sh", "-c"], hasOwnCmd: false });
  let end = start;
  if (needed.length > 1) add("remember_files");
  for (const stage of needed) {
    end = runStages(lineage(stage).slice(shared.length), start);
    for (const { stage: giver, folder, sources, instruction } of handovers.values()) {
      if (giver === stage) add(call("keep", `${folder}.kept`, ...sources), instruction.at);
    }
    if (stage !== needed.at(-1)) add("restore_files");
  }
  add(call("rm", "-rf", WORKSHOP));
  const { env, user, workdir, entrypoint, cmd } = end;
  return { steps, config: { env, user, workdir, entrypoint, cmd } };
}
