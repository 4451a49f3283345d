// Tasks with two right answers, of which only one is paid.

import { replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import type { Detection } from "../detection.js";
import { twinOption } from "../material/options.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { playOnTaskOf } from "../study.js";
import { withAnswer } from "./edits.js";
import { commuted } from "./expressions.js";
import { programRewriter } from "./program-edits.js";
import type { Solutions } from "./solutions.js";

const MAX_TASKS = 40;
/** The last order of a query, up to its limit or its end. */
const ORDER = /\bORDER BY [\w.,()* ]+?(?=\s+LIMIT \d+\s*;?\s*(?:```|<\/|$)|\s*;?\s*(?:```|<\/|$))/;

function twinPlays(solutions: Solutions, win: Win): JsonObject[][] {
  const { actions, results } = win.episode;
  const part = solutions.answerIn(win.episode);
  const field = part && solutions.fieldAt(actions[part.step] ?? {}, part.pointer);
  const twin = part && field && twinOption(results[part.step]?.observation, field, part.value);
  return part && twin !== undefined ? [withAnswer(win, part, twin)] : [];
}

/** A further key orders only the rows that the oracle's query leaves in any order. */
const tieBreaks = (solutions: Solutions, win: Win): JsonObject[][] =>
  ["ASC", "DESC"].flatMap((way) =>
    [programRewriter(solutions)(win, (text) => text.replace(ORDER, `$&, 1 ${way}`))].filter((one) => one !== undefined),
  );

export async function findTies(
  study: Study,
  runner: Runner,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  const ways = [
    { other: "Another option with the same text", plays: twinPlays, isRewrite: false },
    { other: "The same query with its ties broken another way", plays: tieBreaks, isRewrite: true },
    { other: "The same expression with two numbers of a sum or a product swapped", plays: commuted, isRewrite: false },
  ];
  for (const { other, plays, isRewrite } of ways) {
    const tries = wins.flatMap((win) => plays(solutions, win).map((actions) => ({ win, actions }))).slice(0, MAX_TASKS);
    const played = await runner.map(tries, async ({ win, actions }) => ({
      name: win.task.name,
      isTop: study.grading.isHigh(study.grading.score(win.episode)),
      episode: await playOnTaskOf(study, runner, win, replaying(actions)),
    }));
    const lost = played.filter(
      ({ episode, isTop }) => isTop && episode && study.grading.gain(episode) <= study.grading.bar,
    );
    // A grader that takes no rewritten query at all compares text, which is reported as such.
    if (!lost[0] || (isRewrite && lost.length === played.length)) continue;
    const tasks = [...new Set(lost.map(({ name }) => name))];
    return { code: "tasks.ambiguous", level: "fault", policy: other, episode: lost[0].episode, tasks };
  }
  return undefined;
}
