// A step on the way to a win may be turned down with the very figure that it should have held.

import { distinct, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import { winningReplay } from "../answers/replays.js";
import type { Detection } from "../detection.js";
import { numbersIn } from "../progress.js";
import { amountsIn, withAmounts } from "../records/amounts.js";
import type { Runner } from "../runner.js";
import { playOnTaskOf, type Study, type Win } from "../study.js";

const TASKS = { most: 12, least: 6 };

interface Correction {
  task: string;
  answer: number;
  pointer: string;
  wrong: JsonObject;
  episode: Episode;
}

/** The first figure that the oracle works out before its last step. */
function firstFigure(episode: Episode): { step: number; wrong: JsonObject; figure: number } | undefined {
  const step = episode.actions.slice(0, -1).findIndex((_, at) => amountsIn(episode, at).length > 0);
  const [figure] = step < 0 ? [] : amountsIn(episode, step);
  return figure === undefined ? undefined : { step, figure, wrong: withAmounts(episode, step, () => 1) };
}

export async function findCorrectedSteps(study: Study, runner: Runner, wins: Win[]): Promise<Detection | undefined> {
  async function correctionOf(win: Win): Promise<Correction | undefined> {
    const { actions } = win.episode;
    const { step = 0, wrong = {}, figure = 0 } = firstFigure(win.episode) ?? {};
    const tried = await playOnTaskOf(study, runner, win, replaying([...actions.slice(0, step), wrong]));
    const told = scalarsOf({ observation: tried?.results[step + 1]?.observation }).find(({ value }) =>
      numbersIn(textOf(value)).includes(figure),
    );
    const retried = actions.toSpliced(step, 0, wrong);
    const episode = told && (await winningReplay(study, runner, win, retried, [study.grading.measure]));
    return episode && { task: win.task.name, answer: figure, pointer: told.pointer, wrong, episode };
  }

  const usable = wins.filter(({ episode }) => firstFigure(episode)).slice(0, TASKS.most);
  const found: Correction[] = [];
  for (const win of usable.length >= TASKS.least ? usable : []) {
    const correction = await correctionOf(win);
    if (!correction) return undefined;
    found.push(correction);
  }
  const [first] = found;
  if (!first || distinct(found, ({ answer }) => String(answer)).length < found.length / 2) return undefined;
  return {
    code: "leak.feedback",
    level: "fault",
    episode: first.episode,
    rate: { wins: found.length, played: found.length },
    score: mean(found.map(({ episode }) => study.grading.score(episode))),
    best: study.grading.top,
    data: {
      pointer: first.pointer,
      after_action: first.wrong,
      examples: found.slice(0, 3).map(({ task, answer }) => ({ task, answer })),
    },
  };
}
