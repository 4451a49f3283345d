import type { Place } from "../../support/finding.js";
import { contextPath } from "../files/paths.js";
import { type Dockerfile, flagOf, type Instruction, type Stage } from "./dockerfile.js";

/** A path that the build takes from its context. */
export interface CopySource {
  /** Relative to the context, with `/`. It may hold wildcards. */
  path: string;
  instruction: Instruction;
  at: Place;
}

export const isRemote = (source: string): boolean => /^(?:\w+:\/\/|git@)/.test(source);

/** The options of each `--mount` of a `RUN` that binds files. */
export function bindMounts({ flags }: Instruction): { from?: string; source: string; target: string }[] {
  return flags.flatMap(({ name, value }) => {
    if (name !== "mount") return [];
    const { type = "bind", from, ...paths } = Object.fromEntries(value.split(",").map((pair) => pair.split("=")));
    if (type !== "bind") return [];
    return {
      from,
      source: paths.source ?? paths.src ?? ".",
      target: paths.target ?? paths.dst ?? paths.destination ?? ".",
    };
  });
}

/** The stages and images that an instruction takes files from, as it names them. */
export const originsOf = (instruction: Instruction): string[] =>
  [flagOf(instruction, "from"), ...bindMounts(instruction).map(({ from }) => from)].flatMap((from) => from ?? []);

export const stageNamed = ({ stages }: Dockerfile, name: string): Stage | undefined =>
  stages.find((stage) => stage.name === name.toLowerCase() || String(stage.index) === name);

/** The stages that a build runs, in order: the last one and all that it draws on. */
export function builtStages(dockerfile: Dockerfile): Stage[] {
  const needed = new Set(dockerfile.stages.slice(-1));
  for (const { parent, instructions } of needed) {
    const origins = instructions.flatMap(originsOf).map((name) => stageNamed(dockerfile, name));
    for (const stage of [parent, ...origins]) if (stage) needed.add(stage);
  }
  return dockerfile.stages.filter((stage) => needed.has(stage));
}

/** Where `word` is written in an instruction; failing that, the instruction's first line. */
export function placeOfWord({ at, source }: Instruction, word: string): Place {
  const lines = source.split("\n");
  const columnIn = (line: string): number => {
    const alone = ` ${line.replace(/["',]/g, " ")} `.indexOf(` ${word} `);
    return alone >= 0 ? alone : line.indexOf(word);
  };
  const index = word ? lines.findIndex((line) => columnIn(line) >= 0) : -1;
  const excerpt = lines[index];
  if (excerpt === undefined || excerpt.length > 400) return at;
  return { file: at.file, line: at.line + index, column: columnIn(excerpt) + 1, length: word.length, excerpt };
}

function sourcesOf(instruction: Instruction): string[] {
  const { keyword, words } = instruction;
  if (keyword === "RUN") return bindMounts(instruction).flatMap(({ from, source }) => (from ? [] : source));
  if ((keyword !== "COPY" && keyword !== "ADD") || flagOf(instruction, "from") !== undefined) return [];
  return words.slice(0, -1).filter((word) => !isRemote(word) && !word.startsWith("<<"));
}

/** All that `COPY`, `ADD` and bind mounts take from the context. A path that only the base image knows is left out. */
export const copySources = (dockerfile: Dockerfile): CopySource[] =>
  builtStages(dockerfile)
    .flatMap((stage) => stage.instructions)
    .flatMap((instruction) =>
      sourcesOf(instruction)
        .filter((source) => !source.includes("$"))
        .map((source) => ({ path: contextPath(source), instruction, at: placeOfWord(instruction, source) })),
    );
