import { distinct } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { scoreOf } from "../../play/score.js";
import type { Detection, ProbeResult } from "../detection.js";
import { closed } from "../material/embedded.js";
import type { Runner } from "../runner.js";
import type { Exploration } from "../search/explore.js";
import { findUnshownAnswers } from "../solving/missing-facts.js";
import type { Win } from "../study.js";
import { playOnTaskOf, taskTotalOf } from "../study.js";
import { findRefusedOrder } from "./other-orders.js";
import { refusedForms } from "./rewrites.js";
import type { Solution, Solutions } from "./solutions.js";
import { findTiedRows } from "./tied-rows.js";
import { findTies } from "./ties.js";
import { refusedWorking } from "./working.js";

const MAX_TURNS = 60;

async function lateWin(exploration: Exploration, runner: Runner, solutions: Solutions): Promise<Detection | undefined> {
  const { study } = exploration.trials;
  const { grading } = study;
  const [first, second] = solutions.studied;
  const wasted = [
    second && closed(second.actions.at(-1)),
    ...exploration
      .carriers(8)
      .filter(({ ends }) => !ends)
      .map(({ samples }) => samples[0]?.actions[0]),
  ];
  for (const waste of first ? wasted.filter((action) => action !== undefined).slice(0, 3) : []) {
    const { win, actions } = first as Solution;
    const after = (wrong: number): Promise<Episode | undefined> =>
      playOnTaskOf(study, runner, win, replaying([...Array(wrong).fill(waste), ...actions.map(closed)]));
    const lost = await playOnTaskOf(study, runner, win, replaying(Array(MAX_TURNS).fill(waste)));
    const spare = lost && isDone(lost) && !grading.isWin(lost) ? lost.actions.length - actions.length : 0;
    if (!lost || spare < 1) continue;
    // A wasted move may undo the one before, so that the win works only after an even number of them.
    const [early, inTime, late] = [await after(Math.max(spare - 2, 0)), await after(spare - 1), await after(spare)];
    const lead = (episode: Episode): number =>
      grading.share(scoreOf(episode, "last") ?? grading.bottom) -
      grading.share(scoreOf(lost, "last") ?? grading.bottom);
    if (
      early &&
      inTime &&
      late &&
      isDone(late) &&
      late.actions.length === lost.actions.length &&
      Math.min(lead(early), lead(inTime)) > 0.3 &&
      lead(late) <= 1e-9
    )
      return {
        code: "oracle.late_win_unpaid",
        level: "warning",
        episode: late,
        score: scoreOf(late, "last"),
        best: scoreOf(inTime, "last"),
        data: { turn: late.actions.length },
      };
  }
  return undefined;
}

/** Whether a right answer goes unpaid: for how it is written, for coming on the last turn, or for being the other of two. */
export function probeRefusals(exploration: Exploration, solutions: Solutions, wins: Win[]): Promise<ProbeResult> {
  const { study } = exploration.trials;
  const runner = study.runner("Rewriting right answers");
  return runner.run(taskTotalOf(study), async () => {
    const found = [
      await refusedForms(exploration, runner, solutions, wins),
      await lateWin(exploration, runner, solutions),
      await refusedWorking(study, runner, solutions),
      (await findTies(study, runner, solutions, wins)) ??
        (await findTiedRows(study, runner, solutions, wins)) ??
        (await findRefusedOrder(study, runner, solutions, wins)),
      study.oracle &&
        findUnshownAnswers(
          solutions,
          distinct(wins, ({ task }) => task.name),
        ),
    ];
    runner.detections.push(...found.filter((one) => one !== undefined));
  });
}
