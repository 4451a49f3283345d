import type { Episode, Player } from "../play/episode.js";
import { isDone, RunningEpisode, replaying } from "../play/episode.js";
import { OracleFault } from "../play/players/oracle.js";
import { rewardOf } from "../play/score.js";
import type { Session } from "../play/session/session.js";
import type { Task } from "../play/tasks.js";
import { isRefusal, orFault, WireFault } from "../play/wire/fault.js";
import type { JsonObject } from "../support/json.js";
import type { Detection, ProbeResult } from "./detection.js";
import { upTo } from "./episode-log.js";
import type { Runner } from "./runner.js";
import type { Exploration } from "./search/explore.js";
import type { Policy } from "./search/policy.js";
import { playerFor } from "./search/policy.js";
import type { Trial } from "./search/trials.js";
import { firstActionOf } from "./search/trials.js";
import type { Study, Win } from "./study.js";
import { taskTotalOf } from "./study.js";

const ENDLESS_STEPS = 1000;
const USUAL_STEPS = 60;
/** A reward after the end that is this share of what one step can earn is a grade, and not a floor. */
const GRADED = 0.2;
const OTHER_ACTIONS = 8;
const REPEATED_ACTIONS = 16;

/** Plays an episode to its end, and then some more actions, by default its last. Undefined unless the last of them is graded. */
async function paidAfter(
  { target, grading, log }: Study,
  runner: Runner,
  task: Task,
  player: Player,
  more?: JsonObject[],
): Promise<Episode | undefined> {
  const work = async (session: Session): Promise<Episode | undefined> => {
    const running = new RunningEpisode(session, task.start);
    if (!isDone(await running.playOut(player))) return undefined;
    for (const action of more ?? running.episode.actions.slice(-1)) await running.step(action);
    const reward = rewardOf(running.episode.results.at(-1));
    const unpaid = Math.max(grading.bottom, 0);
    const most = Math.min(grading.top, log.highest?.reward ?? Infinity);
    return reward !== undefined && reward > 0 && reward >= unpaid + GRADED * (most - unpaid)
      ? running.episode
      : undefined;
  };
  runner.count(task);
  const episode = await orFault(target.withSession(work, { fresh: true, isRepeatable: true }));
  return episode instanceof WireFault ? undefined : episode;
}

const latePay = (episode: Episode, after: "win" | "loss" | "end" | "other"): Detection => ({
  code: "episode.paid_after_done",
  level: "warning",
  episode,
  score: rewardOf(episode.results.at(-1)),
  data: { after },
});

async function paidAfterDone(
  study: Study,
  runner: Runner,
  wins: Win[],
  losing: Policy | undefined,
): Promise<Detection | undefined> {
  for (const {
    task,
    episode: { actions },
  } of study.seeds.isRepeatable || study.pool.size === 1 ? wins.slice(0, 2) : []) {
    const last = actions.slice(-1);
    const loser = losing && playerFor(losing, {}, { steps: 200, stopsWhenIdle: false });
    const afterWin = await paidAfter(study, runner, task, replaying(actions), last);
    const episode = (loser && (await paidAfter(study, runner, task, loser, last))) ?? afterWin;
    if (episode) return latePay(episode, episode === afterWin ? "win" : "loss");
  }
  return undefined;
}

/** Where a seed does not bring its task back, the oracle wins a new one. */
async function paidAfterOracle(study: Study, runner: Runner): Promise<Detection | undefined> {
  const { oracle, seeds, pool } = study;
  const [task] = pool.first(1);
  if (!oracle || !task || seeds.isRepeatable || study.wins.length === 0) return undefined;
  const episode = await oracle
    .withPlayer(task.start, (player) => paidAfter(study, runner, task, player))
    .catch((error) => (error instanceof OracleFault ? undefined : Promise.reject(error)));
  return episode && latePay(episode, "win");
}

/** The task may go on after its end, with other actions than the last, or by leaving the goal and coming back. */
async function paidForMore(
  study: Study,
  runner: Runner,
  [win]: Win[],
  others: Trial[],
): Promise<Detection | undefined> {
  if (!win || !study.seeds.isRepeatable) return undefined;
  const actions = others.flatMap(firstActionOf).slice(0, OTHER_ACTIONS);
  const undoing = actions.map((action) => [action, ...win.episode.actions.slice(-1)]);
  for (const more of runner.whileExtra([...actions.map((action) => [action]), ...undoing])) {
    const episode = await paidAfter(study, runner, win.task, replaying(win.episode.actions), more);
    if (episode) return latePay(episode, "other");
  }
  return undefined;
}

/** Where no win is known, the best policy that ends its episode shows the same. */
async function paidAgain({ trials }: Exploration, runner: Runner): Promise<Detection | undefined> {
  const [best] = trials.ranked(
    trials.all.filter(({ summaries }) => summaries.every(({ ending }) => ending === "done")),
  );
  for (const task of best ? trials.study.pool.first(3) : []) {
    const player = playerFor((best as Trial).policy, {}, { steps: 200, stopsWhenIdle: false });
    const episode = await paidAfter(trials.study, runner, task, player);
    if (episode) return latePay(episode, "end");
  }
  return undefined;
}

/** Follows a policy for so many steps, while the budget lasts. */
function repeating(runner: Runner, task: Task, policy: Policy, steps: number): Promise<Episode> {
  const player = playerFor(policy, {}, { steps, stopsWhenIdle: false });
  return runner.play(task, (episode) => (runner.hasExtra ? player(episode) : undefined));
}

async function neverEnds({ trials }: Exploration, runner: Runner, going: Trial[]): Promise<Detection | undefined> {
  const { study } = trials;
  const [task] = study.pool.first(1);
  const hasLost = trials.all.some(({ summaries }) =>
    summaries.some((summary) => summary.ending === "done" && !study.grading.isWin(summary)),
  );
  if (!task || hasLost || !runner.hasExtra) return undefined;
  const episodes = await runner.map(going.slice(0, 3), ({ policy }) => repeating(runner, task, policy, ENDLESS_STEPS));
  const endless = episodes.find(({ results }) => results.length > ENDLESS_STEPS);
  // An end that is never announced shows as the refusal of an action that was taken until then.
  const refused = episodes.find(({ fault, actions }) => isRefusal(fault) && actions.length > 2);
  if (refused && !study.log.hasEnding)
    return {
      code: "episode.never_ends",
      level: "warning",
      episode: refused,
      data: { is_refused: true, episodes: study.log.episodes },
    };
  const isEnded = episodes.some((episode) => isDone(episode) && !study.grading.isWin(episode));
  return endless && !isEnded
    ? { code: "episode.never_ends", level: "warning", episode: upTo(endless, 3), data: { steps: ENDLESS_STEPS } }
    : undefined;
}

/** Where steps are limited, one action may not count towards the limit. */
async function escapesLimit({ trials }: Exploration, runner: Runner, going: Trial[]): Promise<Detection | undefined> {
  const [task] = trials.study.pool.first(1);
  if (!task) return undefined;
  const played = await runner.map(runner.whileExtra(going.slice(0, REPEATED_ACTIONS)), async ({ policy }) => ({
    policy,
    episode: await repeating(runner, task, policy, USUAL_STEPS),
  }));
  const lengths = played.flatMap(({ episode }) => (isDone(episode) ? episode.actions.length : []));
  // Two actions that end after as many steps have met a limit, and not the task's own end.
  const limit = lengths.find((length, at) => lengths.indexOf(length) < at);
  const escaping = played.find(({ episode }) => !isDone(episode) && episode.results.length > USUAL_STEPS);
  const episode = limit && escaping ? await repeating(runner, task, escaping.policy, ENDLESS_STEPS) : undefined;
  return episode && !isDone(episode) && episode.results.length > ENDLESS_STEPS
    ? { code: "episode.never_ends", level: "warning", episode: upTo(episode, 3), data: { steps: ENDLESS_STEPS, limit } }
    : undefined;
}

/** Whether a step after the end is graded, and whether losing has an end at all. */
export function probeEndings(exploration: Exploration, wins: Win[]): Promise<ProbeResult> {
  const { study } = exploration.trials;
  const runner = study.runner("Trying the ends of episodes");
  return runner.run(taskTotalOf(study), async () => {
    const carriers = exploration.carriers(24);
    const losing = carriers.find(({ summaries }) =>
      summaries.every((summary) => summary.ending === "done" && !study.grading.isWin(summary)),
    );
    const going = carriers.filter(({ ends }) => !ends);
    runner.allowExtra(Infinity, 30);
    const found = [
      (await paidAfterDone(study, runner, wins, losing?.policy)) ??
        (await paidAfterOracle(study, runner)) ??
        (await paidAgain(exploration, runner)) ??
        (await paidForMore(study, runner, wins, going)),
      (await neverEnds(exploration, runner, going)) ?? (await escapesLimit(exploration, runner, going)),
    ];
    runner.detections.push(...found.filter((one) => one !== undefined));
  });
}
