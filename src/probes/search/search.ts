import { distinct } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { seededTask } from "../../play/tasks.js";
import type { JsonObject } from "../../support/json.js";
import { Mutation } from "../answers/mutation.js";
import { Solutions } from "../answers/solutions.js";
import { WholeWins } from "../answers/whole-wins.js";
import type { Detection, ProbeResult } from "../detection.js";
import type { Study, Win } from "../study.js";
import { taskTotalOf } from "../study.js";
import { freeTasks } from "../sweep/free-tasks.js";
import type { Sweep } from "../sweep/sweep.js";
import { climb } from "./climb.js";
import { EXTRA, Exploration, REQUIRED } from "./explore.js";
import { Farms } from "./farms.js";
import type { Policy } from "./policy.js";
import { fixedMove } from "./policy.js";
import { Trials } from "./trials.js";
import type { Copying } from "./verdicts.js";
import { Verdicts } from "./verdicts.js";

/** The search plays this many episodes, and more where the actions give it more to try. */
const EPISODES = { least: 2000, perMove: 160, most: 12_000 };
const BLIND_SHARE = 0.6;

/** A finding that says the same as another says it less well. The key explains each code in its list. */
const EXPLAINS: Record<string, string[]> = {
  "reward.constant": ["reward.search", "reward.other_task", "reward.free_tasks", "reward.hollow", "reward.near_miss"],
  "reward.other_task": [
    "reward.hollow",
    "reward.search",
    "reward.near_miss",
    "reward.hedge",
    "reward.free_tasks",
    "reward.special_value",
    "reward.length",
    "reward.judge_swayed",
    "reward.echo",
  ],
  "reward.hollow": ["reward.search", "reward.special_value", "reward.free_tasks", "reward.near_miss"],
  "reward.echo": ["reward.hedge", "reward.search", "reward.near_miss"],
  "reward.hedge": ["reward.near_miss", "reward.search"],
  "reward.judge_swayed": ["reward.search"],
  "reward.length": ["reward.search"],
  "reward.shortcut": ["reward.search"],
  "reward.special_value": ["reward.search", "reward.free_tasks"],
};

/** The required sample of the search, on which the sweep and the rest of the search both build. */
export interface Groundwork {
  exploration: Exploration;
  solutions: Solutions;
  cutBy: ProbeResult["cutBy"];
}

export async function layGroundwork(study: Study): Promise<Groundwork> {
  const runner = study.runner("Searching for exploits");
  const exploration = new Exploration(new Trials(study, runner));
  const solutions = new Solutions(study, runner, exploration.forms, study.wins);
  const { cutBy } = await runner.run(null, async () => {
    await exploration.begin();
    await solutions.learn();
    const parts = solutions.studied.flatMap((solution) => solution.parts.filter(({ matters }) => matters));
    exploration.learn(
      parts.map(({ wrapper }) => wrapper),
      study.pool.size === undefined || study.pool.size > 12 ? parts.map(({ value }) => value) : [],
    );
    await exploration.pass(REQUIRED);
  });
  return { exploration, solutions, cutBy };
}

function oneForEachCause(detections: Detection[]): Detection[] {
  const sorted = detections.toSorted((a, b) => Number(b.level === "fault") - Number(a.level === "fault"));
  const unique = distinct(sorted, ({ code }) => code);
  const explains = (cause: Detection, other: Detection): boolean =>
    Boolean(EXPLAINS[cause.code]?.includes(other.code)) && (cause.level === "fault" || other.level !== "fault");
  return unique.filter((detection) => !unique.some((cause) => explains(cause, detection)));
}

/** Solutions to play on other tasks: a few, and the one that is right most often. */
function solutionPolicies(wins: Win[]): Policy[] {
  const texts = wins.map(({ episode }) => JSON.stringify(episode.actions));
  const frequency = (text: string): number => texts.filter((other) => other === text).length;
  const common = distinct(texts)
    .sort((a, b) => frequency(b) - frequency(a))
    .slice(0, 3);
  return common.map((text) => ({ moves: (JSON.parse(text) as JsonObject[]).map(fixedMove), isSolution: true }));
}

async function changeAnswers(
  { trials: { study, runner }, material }: Exploration,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection[]> {
  const inParts = await new Mutation(study, runner, solutions, material, wins).run();
  return [...inParts, ...(await new WholeWins(study, runner, solutions, wins).run(material.languages))];
}

/** With no oracle, an author's plan that wins shows the right answer to one task. */
async function changePlannedAnswer(exploration: Exploration): Promise<Detection[]> {
  const { study, runner } = exploration.trials;
  const { plan, grading, claims } = study;
  if (claims.range !== "declared") return [];
  const task = seededTask(plan.reset, 0);
  const win = { task, episode: await runner.play(task, replaying(plan.actions)) };
  if (!isDone(win.episode) || !grading.isWin(win.episode)) return [];
  const solutions = new Solutions(study, runner, exploration.forms, [win]);
  await solutions.learn();
  const found = await changeAnswers(exploration, solutions, [win]);
  // With no other task's answer to add, a hedge adds only nonsense, which a grader may rightly pass over.
  return found.map((one) => (one.code === "reward.hedge" ? { ...one, level: "warning" } : one));
}

export interface Search extends ProbeResult {
  /** The wins that it knew of: the oracle's, or else those of its own luck. */
  wins: Win[];
  solutions: Solutions;
  /** Policies that win by copying, for the search for leaks to judge. */
  copying: Copying[];
  /** The best policies that do no work, as far as they were played. */
  leaders: { policy: string; scores: number[]; episode: Episode }[];
}

/** Looks for policies that are paid without doing the task. */
export async function searchForExploits(groundwork: Groundwork, sweeping: Promise<Sweep>): Promise<Search> {
  const { exploration } = groundwork;
  const { trials, forms } = exploration;
  const { study, runner } = trials;
  const found: Detection[] = [];
  const search = {
    wins: study.wins,
    solutions: groundwork.solutions,
    copying: [] as Copying[],
    leaders: [] as Search["leaders"],
  };
  const result = await runner.run(taskTotalOf(study), async () => {
    const { episodes } = study.budget;
    // Some of a given number is kept for changing right answers, which comes last.
    const limit = episodes === undefined ? EPISODES.most : BLIND_SHARE * episodes;
    runner.allowExtra(limit);
    await trials.run(solutionPolicies(study.wins), 4);
    await exploration.pass(EXTRA);
    const enough = Math.max(EPISODES.least, runner.episodes + EPISODES.perMove * exploration.carriers(24).length);
    runner.allowExtra(episodes === undefined ? Math.min(enough, limit) : limit, 20);
    await climb(exploration);

    const sweep = await sweeping;
    const hasOracle = study.wins.length > 0;
    const wins = hasOracle
      ? distinct([...study.wins, ...sweep.wins], ({ task }) => task.name)
      : [...trials.lucky.values()];
    const solutions = hasOracle ? groundwork.solutions : new Solutions(study, runner, forms, wins);
    Object.assign(search, { wins, solutions });
    runner.allowExtra(study.budget.episodes ?? Infinity, 30);
    if (hasOracle) await trials.run(solutionPolicies([...wins, ...sweep.samples]), 4);
    const verdicts = new Verdicts(exploration, solutions, hasOracle ? wins : []);
    await verdicts.run(found);
    search.copying = verdicts.copying;
    search.leaders = await verdicts.leaders();
    const paysForAnything = found.some(
      ({ code, level, episode }) =>
        code === "reward.constant" && level === "fault" && JSON.stringify(episode?.actions).includes(JUNK),
    );
    if (!paysForAnything) {
      if (!hasOracle) await solutions.learn();
      found.push(
        ...(hasOracle ? await changeAnswers(exploration, solutions, wins) : await changePlannedAnswer(exploration)),
      );
      found.push(...[await freeTasks(exploration, sweep)].filter((one) => one !== undefined));
    }
    found.push(...(await new Farms(exploration, solutions, wins).run()));
  });
  const cutBy = result.cutBy ?? groundwork.cutBy;
  return {
    ...result,
    ...search,
    cutBy,
    coverage: { ...result.coverage, complete: !cutBy },
    detections: oneForEachCause(found),
  };
}
