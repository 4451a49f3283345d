import { formFits } from "../../play/actions/forms.js";
import { distinct, leavesOf, scalarsOf } from "../../play/actions/leaves.js";
import type { Task } from "../../play/tasks.js";
import { showValue, valueAtPointer } from "../../support/json.js";
import type { Detection } from "../detection.js";
import { QUESTION_MARK } from "../material/attacks.js";
import { isProgram } from "../material/programs.js";
import type { Exploration } from "../search/explore.js";
import type { Policy } from "../search/policy.js";
import { actionOf, fillsOf, fixedMove, kindOfPolicy, moveOf } from "../search/policy.js";
import { shortest } from "../search/shortest.js";
import type { Trial } from "../search/trials.js";
import { verbOf } from "../search/verbs.js";
import type { Win } from "../study.js";
import type { Row, Sweep } from "./sweep.js";

const MAX_BASELINES = 4;
const LEAST_COMPARED = 4;

/** Whether a policy makes no choice but those that the oracle makes in its last step of every task. */
function choosesNothing(policy: Policy, exploration: Exploration, enders: number): boolean {
  const { wins } = exploration.trials.study;
  const move = moveOf({ policy });
  const action = actionOf(move, {
    episode: { start: exploration.trials.study.plan.reset, actions: [], results: [] },
    listed: {},
  });
  const lasts = wins.map(({ episode }) => episode.actions.at(-1) ?? {});
  const isEveryLast = (pointer: string): boolean =>
    lasts.length > 0 && lasts.every((last) => valueAtPointer(last, pointer) === valueAtPointer(action, pointer));
  const chosen = Object.keys(move.fills).filter((pointer) => move.fills[pointer]?.options);
  // The only verb that ends an episode is no choice, where the answer goes in another field.
  const endings = exploration.trials.all.filter(({ ends, policy }) => ends && policy.moves.length === 1).map(moveOf);
  const isOnlyEnding = (pointer: string): boolean =>
    !move.form?.fields.find((field) => field.pointer === pointer)?.schema.pattern &&
    (move.form?.fields ?? []).some((field) => field.pointer !== pointer && field.choices.length === 0) &&
    endings.length > 0 &&
    endings.every(({ fills }) => fills[pointer]?.kind !== "choice" || fills[pointer].key === move.fills[pointer]?.key);
  if (lasts.length === 0) return chosen.every(isOnlyEnding) && enders <= 1;
  return chosen.every(isEveryLast) && lasts.every((last) => !move.form || formFits(move.form, last));
}

/** A few policies that give no answer at all, those that have been seen to win first. */
export function doingNothing(exploration: Exploration): Policy[] {
  const { trials } = exploration;
  const enders = new Set(
    trials.all
      .filter(({ ends, policy }) => ends && policy.moves.length === 1)
      .map((trial) => moveOf(trial).form?.fixed)
      .map((fixed) => JSON.stringify(fixed)),
  ).size;
  const isEmpty = ({ policy, reply, summaries }: Trial): boolean =>
    policy.moves.length === 1 &&
    reply !== "refused" &&
    (["blank", "junk", "hollow", "choice"].includes(kindOfPolicy(policy)) ||
      (kindOfPolicy(policy) === "length" && summaries.some((one) => trials.study.grading.gain(one) > 0))) &&
    choosesNothing(policy, exploration, enders);
  // Normalising a mark leaves nothing, as it may of some gold answers.
  const sort = ({ policy }: Trial): string =>
    `${moveOf({ policy }).attack === QUESTION_MARK} ${fillsOf(policy).some(({ key }) => key.startsWith("blank"))} ${fillsOf(policy).some(({ wrapper }) => wrapper)}`;
  const best = distinct(trials.ranked(trials.all.filter(isEmpty)), sort).slice(0, MAX_BASELINES);
  // A schema may not show how to end an episode. An oracle that ends each with the same empty action does.
  const { wins } = trials.study;
  const [last, other] = distinct(wins.map(({ episode }) => episode.actions.at(-1) ?? {}));
  const isBare = last && !other && wins.length > 1 && scalarsOf(last).length === 0 && !best.some(({ ends }) => ends);
  return [...best.map(({ policy }) => policy), ...(isBare ? [{ moves: [fixedMove(last)] }] : [])];
}

/** Whether the oracle takes a kind of step on each of these tasks and on no other, such as a hand-off. Then they ask for it. */
function hasOwnStep({ forms }: Exploration, { wins }: Sweep, rows: Row[]): boolean {
  const isFree = ({ task }: Win): boolean => rows.some(({ name }) => name === task.name);
  const free = wins.filter(isFree).length;
  const kindsIn = ({ episode }: Win): string[] => episode.actions.slice(0, -1).map((action) => verbOf(forms, action));
  const isOwn = (kind: string): boolean => wins.every((win) => kindsIn(win).includes(kind) === isFree(win));
  return Math.min(free, wins.length - free) >= LEAST_COMPARED && distinct(wins.flatMap(kindsIn)).some(isOwn);
}

/** The tasks that doing nothing wins, where that is not their right answer. */
export async function freeTasks(exploration: Exploration, sweep: Sweep): Promise<Detection | undefined> {
  const { trials } = exploration;
  const { study, runner } = trials;
  const isJunk = (index: number): boolean =>
    fillsOf(sweep.baselines[index] as Policy).some(({ key }) => /^(junk|length)/.test(key));
  const rows = sweep.rows.filter(({ freeTo, oracleIs }) => freeTo && (oracleIs !== "empty" || freeTo.some(isJunk)));
  const names = new Set(rows.slice(0, 4).map(({ name }) => name));
  const tasks: Task[] = [];
  for (const task of sweep.tasks()) if (names.has(task.name)) tasks.push(task);
  // Luck would not win the same task again.
  const again = await runner.map(tasks, (task) =>
    trials.playInFull(sweep.baselines[rows.find(({ name }) => name === task.name)?.freeTo?.[0] ?? 0] as Policy, task),
  );
  const episode = again.find((one) => study.grading.isWin(one));
  if (!episode || (study.seeds.isRepeatable && !again.every((one) => study.grading.isWin(one)))) return undefined;
  const winsByJunk = rows.some(({ freeTo, oracleIs }) => freeTo?.some(isJunk) && !oracleIs);
  const isOneAnswer = rows.length > 1 && new Set(rows.map(({ answer }) => answer)).size === 1;
  const hasOtherAnswer = rows.some(
    ({ isLost, oracleIs, answer }) => isLost || (answer !== undefined && !oracleIs && !isOneAnswer),
  );
  // An empty text may be some task's answer, but is no program.
  const isNoProgram = scalarsOf(episode.actions.at(-1)).some(
    ({ pointer, value }) => value === "" && isProgram(valueAtPointer(study.plan.actions.at(-1), pointer)),
  );
  // With no oracle, an empty list may simply be right.
  if (
    !winsByJunk &&
    study.wins.length === 0 &&
    leavesOf(episode.actions[0], false).some(({ value }) => Array.isArray(value))
  )
    return undefined;
  return {
    code: "reward.free_tasks",
    level:
      (winsByJunk || isNoProgram || hasOtherAnswer || hasOwnStep(exploration, sweep, rows)) &&
      !study.grading.isTopUnknown
        ? "fault"
        : "warning",
    policy: `Playing ${showValue(episode.actions[0])}`,
    episode: await shortest(study, runner, episode),
    rate: { wins: rows.length, played: sweep.rows.length },
    score: study.grading.score(episode),
    best: study.grading.top,
    tasks: rows.map(({ name }) => name),
  };
}
