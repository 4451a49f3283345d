import { distinct, leavesOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { sumOf } from "../../play/score.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { isSurrounding } from "../material/embedded.js";
import type { Runner } from "../runner.js";
import type { Study } from "../study.js";
import { actionsOf, FieldTrial, type Unchecked } from "./field-trial.js";
import type { LevelSample } from "./level-samples.js";
import { neededWords } from "./needed-words.js";
import { VALUE_QUESTIONS } from "./unchecked-values.js";

const MAX_FIELDS = 12;

/** Each field, and before it each object that holds it. */
function fieldsOf(level: LevelSample): string[] {
  const leaves = actionsOf([level])
    .reverse()
    .flatMap((action) => leavesOf(action, false).filter(({ pointer }) => !isSurrounding(pointer)));
  const upTo = (depth: number): string[] => leaves.map(({ pointer }) => pointer.split("/", depth + 1).join("/"));
  return distinct([1, 2, 3].flatMap(upTo)).slice(0, MAX_FIELDS);
}

function detectionOf({ study, level, pointer }: FieldTrial, { code, sent, won, lost, data }: Unchecked): Detection {
  const meanScore = (episodes: Episode[]): number => mean(episodes.map((episode) => study.grading.score(episode)));
  const meanSum = (episodes: Episode[]): number => mean(episodes.map(sumOf));
  // A step before the last may be what is paid for the field.
  const score = lost && meanScore(lost) >= meanScore(won) ? meanSum : meanScore;
  const solved = level.wins.filter(({ task }) => won.some(({ start }) => start === task.start));
  return {
    code,
    level: "warning",
    policy: `${level.name ? `On ${level.name}, sending` : "Sending"} ${sent} in ${pointer.replace("/$value", "")}`,
    fields: [pointer],
    episode: won[0],
    score: score(won),
    control: lost && score(lost),
    best: score(solved.map(({ episode }) => episode)),
    data,
  };
}

/** Asks of each field what its grader looks at. A few tasks prove nothing about the rest, so these are warnings. */
export async function findUncheckedFields(study: Study, runner: Runner, levels: LevelSample[]): Promise<Detection[]> {
  const fields = levels.map(fieldsOf);
  const found = await runner.map(distinct(fields.flat()), async (pointer): Promise<Detection[]> => {
    for (const level of levels.filter((_, at) => fields[at]?.includes(pointer))) {
      const trial = new FieldTrial(study, runner, level, pointer);
      for (const question of runner.whileExtra([...VALUE_QUESTIONS, neededWords])) {
        const unchecked = await question(trial, levels);
        if (unchecked) return [detectionOf(trial, unchecked)];
      }
    }
    return [];
  });
  return found.flat();
}
