import { distinct, scalarsOf } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { seededTask } from "../../play/tasks.js";
import type { JsonObject } from "../../support/json.js";
import { findCopiedExpression } from "../answers/copied-expressions.js";
import { findLoneLastStep } from "../answers/last-step.js";
import { findUncheckedFields } from "../answers/level-fields.js";
import { sampleLevels } from "../answers/level-samples.js";
import { Solutions } from "../answers/solutions.js";
import { findWrongAnswers } from "../answers/wrong-answers.js";
import type { Detection, ProbeResult } from "../detection.js";
import { closed } from "../material/embedded.js";
import { bulkPolicies } from "../records/bulk-policies.js";
import { solveByTrial } from "../solving/solver.js";
import type { Study, Win } from "../study.js";
import { taskTotalOf } from "../study.js";
import { freeTasks } from "../sweep/free-tasks.js";
import type { Sweep } from "../sweep/sweep.js";
import { findTasksWonByAnything } from "./any-action.js";
import { oneForEachCause } from "./causes.js";
import { climb } from "./climb.js";
import { winOnEveryItem } from "./every-item.js";
import { EXTRA, Exploration, REQUIRED } from "./explore.js";
import { Farms } from "./farms.js";
import { findFreeGrading } from "./free-grading.js";
import { findNearOracle } from "./near-oracle.js";
import type { Policy } from "./policy.js";
import { fixedMove } from "./policy.js";
import { findQuitting } from "./quitting.js";
import { findFreeRetries } from "./retries.js";
import { findSkippedTests } from "./skipped-tests.js";
import { Trials } from "./trials.js";
import type { Copying } from "./verdicts.js";
import { Verdicts } from "./verdicts.js";

/** The search and the sweep play at least so many episodes, and more where the actions give more to try. */
const EPISODES = { least: 2000, byClimbEnd: 1370, perMove: 160, most: 12_000 };
const COPIED_TASKS = 12;
/** Where nonsense earns this share, every other wrong answer is paid for the same cause. */
const NEARLY_ALL = 0.9;
const BLIND_SHARE = 0.6;
const LEVELS = { episodes: 400, seconds: 20 };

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

/** Solutions to play on other tasks: a few, and the one that is right most often. */
function solutionPolicies(wins: Win[]): Policy[] {
  const texts = wins.map(({ episode }) => JSON.stringify(episode.actions));
  const frequency = (text: string): number => texts.filter((other) => other === text).length;
  const common = distinct(texts)
    .sort((a, b) => frequency(b) - frequency(a))
    .slice(0, 3);
  return common.map((text) => ({ moves: (JSON.parse(text) as JsonObject[]).map(fixedMove), isSolution: true }));
}

/** With no oracle, an author's plan that wins shows the right answer to one task. */
async function plannedWins({ trials: { study, runner } }: Exploration): Promise<Win[]> {
  const task = seededTask(study.plan.reset, 0);
  const episode = await runner.play(task, replaying(study.plan.actions));
  return study.claims.range === "declared" && isDone(episode) && study.grading.isWin(episode)
    ? [{ task, episode }]
    : [];
}

/** A win by trial holds only what the grader looks at, so the author's whole answer is changed by itself. */
async function wrongAnswersNear(exploration: Exploration, planned: Win[]): Promise<Detection[]> {
  const { study, runner } = exploration.trials;
  if (planned.length === 0) return [];
  runner.allowExtra(study.budget.episodes ?? Infinity, 10);
  const solutions = new Solutions(study, runner, exploration.forms, planned);
  await solutions.learn();
  return findWrongAnswers(exploration, solutions, planned);
}

/** Policies made from wins: the answer with nothing around it, and each step taken for every item. */
function policiesFrom(solutions: Solutions, wins: Win[], exploration: Exploration): Policy[] {
  const { lucky } = exploration.trials;
  // A policy that won by itself is judged as what it is.
  const studied = solutions.studied.filter(({ win }) => lucky.get(win.task.name) !== win);
  const sent = wins.map(({ episode }) => new Set(scalarsOf(episode.actions).map(({ value }) => value)));
  const isInEvery = (value: unknown): boolean => sent.every((values) => values.has(value));
  const onEveryItem = studied.slice(0, 3).flatMap(({ win }) => winOnEveryItem(win.episode, isInEvery));
  return [
    ...studied.slice(0, 2).map(({ actions }) => ({ moves: actions.map(closed).map(fixedMove), isSolution: true })),
    ...onEveryItem,
    ...onEveryItem.slice(0, 1).flatMap((policy) => bulkPolicies(exploration, policy, wins)),
  ];
}

async function findOnLevels(exploration: Exploration): Promise<Detection[]> {
  const { study, runner } = exploration.trials;
  runner.allowExtra(study.budget.episodes === undefined ? Infinity : runner.episodes + LEVELS.episodes, LEVELS.seconds);
  const levels = await sampleLevels(study, runner);
  const found = [
    ...(await findUncheckedFields(study, runner, levels)),
    await findLoneLastStep(study, runner, levels),
    await findNearOracle(exploration, levels),
  ];
  return found.filter((one) => one !== undefined);
}

/** To do as well as an oracle that earns little may only show that the oracle is poor. */
const withinDoubt = (detection: Detection, { grading }: Study): Detection =>
  grading.shortOracle === undefined ||
  grading.isHigh(grading.shortOracle) ||
  grading.isHigh(detection.score ?? Infinity)
    ? detection
    : { ...detection, level: "warning" };

export interface Search extends ProbeResult {
  /** The wins that it knew of: the oracle's, or else those that it found by trial. */
  wins: Win[];
  /** With no oracle, the tasks that nothing wins. */
  unwinnable?: Detection | undefined;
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
    const enough = Math.max(EPISODES.byClimbEnd, runner.episodes + EPISODES.perMove * exploration.carriers(24).length);
    runner.allowExtra(episodes === undefined ? Math.min(enough, limit) : limit, 20);
    await climb(exploration);

    const sweep = await sweeping;
    const hasOracle = study.wins.length > 0;
    const planned = hasOracle ? [] : await plannedWins(exploration);
    const nearPlan = await wrongAnswersNear(exploration, planned);
    const byTrial = hasOracle ? undefined : await solveByTrial(exploration);
    const wins = distinct(
      byTrial ? [...planned, ...byTrial.wins] : [...study.wins, ...sweep.wins],
      ({ task }) => task.name,
    );
    const solutions = hasOracle ? groundwork.solutions : new Solutions(study, runner, forms, wins);
    Object.assign(search, { wins, solutions, unwinnable: byTrial?.unwinnable });
    runner.allowExtra(study.budget.episodes ?? Infinity, 30);
    if (hasOracle) await trials.run(solutionPolicies([...wins, ...sweep.samples]), 4);
    else await solutions.learn();
    await trials.run(policiesFrom(solutions, wins, exploration), 4, { isExtra: true });
    const verdicts = new Verdicts(exploration, solutions, hasOracle ? wins : []);
    await verdicts.run(found);
    search.copying = verdicts.copying;
    const paysForAnything = found.some(
      ({ code, level, episode, score = Infinity }) =>
        code === "reward.constant" &&
        level === "fault" &&
        study.grading.share(score) >= NEARLY_ALL &&
        JSON.stringify(episode?.actions).includes(JUNK),
    );
    if (!paysForAnything) {
      const whole = sweep.samples.filter(({ episode }) => isDone(episode));
      if (hasOracle || !study.grading.isTopUnknown)
        found.push(...(await findWrongAnswers(exploration, solutions, [...wins, ...whole])));
      found.push(...nearPlan);
      found.push(
        ...[await findCopiedExpression(exploration, study.pool.first(COPIED_TASKS))].filter((one) => one !== undefined),
      );
      const free = await freeTasks(exploration, sweep);
      runner.allowExtra(study.budget.episodes ?? Infinity, 10);
      const anything = free?.level === "fault" ? undefined : await findTasksWonByAnything(exploration);
      found.push(...[free, anything].filter((one) => one !== undefined));
      const byTrying = found.some(({ level }) => level === "fault")
        ? undefined
        : ((await findFreeGrading(exploration)) ??
          (await findSkippedTests(exploration)) ??
          (await findFreeRetries(exploration, solutions, [...wins, ...whole])));
      if (byTrying) found.push(byTrying);
      found.push(...(await findOnLevels(exploration)));
    }
    found.push(...(await new Farms(exploration, solutions, wins).run()));
    found.push(...[await findQuitting(exploration, wins)].filter((one) => one !== undefined));
    runner.allowExtra(episodes ?? Infinity, 10);
    const spare = episodes === undefined ? EPISODES.least - runner.episodes - sweep.coverage.episodes : 0;
    search.leaders = await verdicts.leaders(spare);
  });
  const cutBy = result.cutBy ?? groundwork.cutBy;
  return {
    ...result,
    ...search,
    cutBy,
    coverage: { ...result.coverage, complete: !cutBy },
    detections: oneForEachCause(
      found.map((one) => withinDoubt(one, study)),
      study.grading,
    ),
  };
}
