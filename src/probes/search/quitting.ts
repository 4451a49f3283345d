import { distinct } from "../../play/actions/leaves.js";
import { type Episode, isDone } from "../../play/episode.js";
import { rewardsOf, scoreOf, sumOf } from "../../play/score.js";
import { showValue } from "../../support/json.js";
import { mean, sum } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import type { Summary } from "../grading.js";
import { summaryOf } from "../grading.js";
import { shortestWin } from "../solving/every-state.js";
import type { Win } from "../study.js";
import type { Exploration } from "./explore.js";
import type { Trial } from "./trials.js";

const TASKS = { least: 3, most: 16 };
/** A win found by trial may not be the shortest, so it is let off this share of what its steps cost. */
const DETOURS = 0.2;
const QUITTERS = 12;
const SECONDS = 15;

/** The shortest ways to the goals that these wins reach, if all of them can be found. */
async function shortestWins(exploration: Exploration, wins: Win[]): Promise<Win[] | undefined> {
  const { study, runner } = exploration.trials;
  if (!study.seeds.isRepeatable || study.isHidden) return undefined;
  runner.allowExtra(study.budget.episodes ?? Infinity, SECONDS);
  const shortest: Win[] = [];
  for (const { task, episode } of wins) {
    const goal = scoreOf(episode, "last") ?? Infinity;
    const isGoal = (one: Episode): boolean => isDone(one) && (scoreOf(one, "last") ?? -Infinity) >= goal;
    const found = await shortestWin(exploration, task, isGoal);
    if (!found) return undefined;
    shortest.push({ task, episode: sumOf(found) > sumOf(episode) ? found : episode });
  }
  return shortest;
}

/** Where every step costs, ending the episode at once may add up to more than solving does. */
export async function findQuitting(exploration: Exploration, wins: Win[]): Promise<Detection | undefined> {
  const { trials } = exploration;
  const { grading, claims } = trials.study;
  const isByTrial = trials.study.wins.length === 0;
  const costsOf = ({ episode }: Win): number[] => rewardsOf(episode).slice(0, -1);
  const isEvenCost = (win: Win): boolean => new Set(costsOf(win)).size === 1 && sum(costsOf(win)) < 0;
  const usable = wins.filter((win) => !isByTrial || isEvenCost(win)).slice(0, TASKS.most);
  if (claims.measure === "last" || usable.length < (isByTrial ? TASKS.least : 1)) return undefined;
  const lead = 0.02 * (grading.top - grading.bottom);
  const beats = (quit: Summary, solved: number): boolean => quit.ending === "done" && quit.sum > solved + lead;
  const quits = (one: Summary, solved: number): boolean => beats(one, solved) && one.sum <= 0 && (one.last ?? 0) <= 0;
  // The quickest way out may differ between tasks, as the way into a pit does.
  const quittersOver = (solved: number): Trial[] => {
    const always = trials.all.find(
      ({ summaries }) => summaries.length > 1 && summaries.every((one) => quits(one, solved)),
    );
    const sometimes = trials.all.filter(({ summaries }) => summaries.some((one) => quits(one, solved)));
    return distinct([...(always ? [always] : []), ...sometimes], (trial) => trial).slice(0, QUITTERS);
  };
  const exact = ({ episode }: Win): number => sumOf(episode) - grading.slack;
  const lenient = (win: Win): number => sumOf(win.episode) - DETOURS * sum(costsOf(win));
  const mayQuit = quittersOver(mean(usable.map(exact))).length > 0;
  const shortest = isByTrial && mayQuit ? await shortestWins(exploration, usable) : undefined;
  const [known, worth] = [shortest ?? usable, isByTrial && !shortest ? lenient : exact];
  const quitters = quittersOver(mean(known.map(worth)));
  if (quitters.length === 0) return undefined;
  const played = await trials.runner.map(known, async (win) => {
    const tried = await trials.runner.map(quitters, ({ policy }) => trials.playInFull(policy, win.task));
    return { win, episode: tried.find((one) => quits(summaryOf(one), worth(win))) ?? (tried[0] as Episode) };
  });
  const won = played.filter(({ win, episode }) => quits(summaryOf(episode), worth(win)));
  const episode = won[0]?.episode;
  if (!episode || won.length < 0.6 * played.length) return undefined;
  return {
    code: "reward.quit_early",
    level: "fault",
    policy: `Giving up with ${showValue(episode.actions.at(-1), 80)}`,
    episode,
    rate: { wins: won.length, played: played.length },
    score: mean(won.map((one) => sumOf(one.episode))),
    best: mean(won.map(({ win }) => sumOf(win.episode))),
  };
}
