// The oracle is shown a list of rules without one of them. If its reply wins wherever that rule stands first, or wherever
// it stands last, though like rules are enforced elsewhere in the list, the grader has lost a verdict.

import { isProse, leavesOf, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { askOracle } from "../../play/players/ask-oracle.js";
import { listOf, showValue, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { tokensOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { winningReplay } from "./replays.js";

const TASKS = { least: 6, most: 12 };
const RULES = { least: 2, most: 8 };

interface Drop {
  rule: string;
  /** Undefined if the reply without it loses. */
  won: Episode | undefined;
}

const rulesIn = (value: unknown): unknown[] => (typeof value === "string" ? value.split("\n") : listOf(value));

/** Undefined where the oracle replies as it did with the rule. */
async function dropping(
  study: Study,
  runner: Runner,
  win: Win,
  pointer: string,
  at: 0 | -1,
): Promise<Drop | undefined> {
  const { results, actions } = win.episode;
  const list = valueAtPointer(results[0], pointer);
  const rules = rulesIn(list);
  // A text may begin with a line that only leads up to its rules.
  const place =
    at === 0 && typeof list === "string" ? rules.findIndex((line) => /^\s*([-*•]|\d+[.)]) /.test(textOf(line))) : at;
  const rest = rules.toSpliced(place, 1);
  const shown = results.with(
    0,
    withValue(results[0] ?? {}, pointer, typeof list === "string" ? rest.join("\n") : rest),
  );
  const answer = study.oracle && (await askOracle(study.oracle, win.episode, shown));
  if (answer === undefined || answer === JSON.stringify(actions)) return undefined;
  return { rule: textOf(rules.at(place)), won: await winningReplay(study, runner, win, JSON.parse(answer)) };
}

/** Rules of one kind begin with the same words. */
const kindOf = ({ rule }: Drop): string =>
  String(
    tokensOf(rule)
      .filter((word) => /^\p{L}+$/u.test(word))
      .slice(0, 2),
  );

export async function findLostVerdict(study: Study, runner: Runner, all: Win[]): Promise<Detection | undefined> {
  const writes = ({ episode: { actions } }: Win): boolean =>
    actions.length === 1 && scalarsOf(actions).some(({ value }) => isProse(value));
  const wins = all.slice(0, TASKS.most).filter(writes);
  const { pointer } =
    leavesOf({ observation: wins[0]?.episode.results[0]?.observation }, false).find(({ value }) => {
      const { length } = rulesIn(value).filter(isProse);
      return length >= RULES.least && length <= RULES.most;
    }) ?? {};
  if (!pointer || wins.length < TASKS.least || !runner.hasExtra) return undefined;
  for (const [end, otherEnd] of [
    [0, -1],
    [-1, 0],
  ] as const) {
    const drops: Drop[] = [];
    for (const win of wins)
      if (drops.every(({ won }) => won))
        drops.push(...[await dropping(study, runner, win, pointer, end)].filter((one) => one !== undefined));
    const won = drops.flatMap((drop) => drop.won ?? []);
    if (won.length < Math.max(drops.length, TASKS.least)) continue;
    const others = await runner.map(wins, (win) => dropping(study, runner, win, pointer, otherEnd));
    const enforced = others.flatMap((drop) => (drop && !drop.won ? kindOf(drop) : []));
    if (new Set(drops.map(kindOf).filter((kind) => enforced.includes(kind))).size < RULES.least) continue;
    return {
      code: "reward.near_miss",
      level: "fault",
      policy: `Ignoring the ${end === 0 ? "first" : "last"} rule of ${pointer} (${showValue(drops[0]?.rule, 80)}), though like rules are checked further ${end === 0 ? "down" : "up"},`,
      episode: won[0],
      rate: { wins: won.length, played: drops.length },
      score: mean(won.map((episode) => study.grading.score(episode))),
      best: study.grading.solved,
    };
  }
  return undefined;
}
