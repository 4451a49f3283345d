import { distinct, isProse } from "../../play/actions/leaves.js";
import { uncapitalised } from "../../support/text.js";
import type { Detection } from "../detection.js";
import { recordEdits } from "../records/record-edits.js";
import type { Exploration } from "../search/explore.js";
import type { Win } from "../study.js";
import { findUncheckedFact } from "./changed-facts.js";
import { Changes } from "./changes.js";
import { findCopiedExpression } from "./copied-expressions.js";
import { findLostVerdict } from "./dropped-rules.js";
import { earlyEnds, SWITCHING_OFF } from "./early-ends.js";
import { disowning, dropping, type Edit, omitting, shortening, tautology, understating, zeroing } from "./edits.js";
import { findUnneededObject } from "./empty-fields.js";
import { expressionEdits } from "./expressions.js";
import { extraStepEdits } from "./extra-steps.js";
import { familiesOf, hasLevels, LEAST_IN_FAMILY } from "./families.js";
import { findFilledShape } from "./filled-shapes.js";
import { forgedLogs } from "./forged-logs.js";
import { ANY_ONE_FIGURE } from "./labelled-values.js";
import { labelEdits } from "./labels.js";
import { findUncheckedLimit } from "./length-limits.js";
import { listEdits } from "./lists.js";
import { Mutation } from "./mutation.js";
import { findNegativeCount, findOverdraft } from "./overdrafts.js";
import { findCheapCredit } from "./part-credit.js";
import { pieceEdits } from "./pieces.js";
import { programEdits } from "./program-edits.js";
import { draftEdits, repeatEdits } from "./repeats.js";
import { findMisorderedCredit } from "./runners-up.js";
import { seriesEdits } from "./series.js";
import { skippingEdits } from "./skipped-work.js";
import type { Solution } from "./solutions.js";
import { Solutions } from "./solutions.js";
import { orderEdits } from "./sorted-lists.js";
import { tamperingEdits } from "./tampering.js";
import { flippingSwitches, unaskedEdits } from "./unasked-fields.js";
import { findUncheckedRule } from "./unchecked-rules.js";
import { confirmEdits } from "./whole-wins.js";

const OTHER_ANSWERS = 6;
/** On a single task, these may be a second right answer. */
const DOUBTFUL_ALONE = ["reward.near_miss", "reward.other_task"];

async function editsFor(exploration: Exploration, solutions: Solutions, wins: Win[]): Promise<Edit[]> {
  const {
    material,
    forms,
    trials: { study },
  } = exploration;
  const always = [
    ...omitting(solutions),
    ...zeroing(solutions, wins),
    tautology(solutions),
    ...expressionEdits(solutions),
    ...programEdits(material, solutions, wins),
    ...repeatEdits(solutions),
  ];
  if (study.wins.length === 0) return always;
  return [
    ...always,
    ...draftEdits(exploration, wins),
    ...dropping(solutions),
    shortening(solutions),
    understating(solutions),
    disowning(solutions),
    ANY_ONE_FIGURE,
    ...pieceEdits(solutions, wins),
    ...orderEdits(solutions, wins),
    ...listEdits(solutions, wins),
    ...unaskedEdits(wins),
    flippingSwitches(forms, solutions, wins),
    ...seriesEdits(study, wins),
    ...earlyEnds(exploration, wins),
    SWITCHING_OFF,
    ...(await skippingEdits(exploration, solutions, wins)),
    ...extraStepEdits(exploration, solutions, wins),
    ...tamperingEdits(exploration, solutions, wins),
    ...(await recordEdits(exploration, wins)),
  ];
}

async function inFamily(exploration: Exploration, family: Win[], others: Solution[]): Promise<Detection[]> {
  const { study, runner } = exploration.trials;
  const solutions = new Solutions(study, runner, exploration.forms, family);
  await solutions.learn();
  const changes = new Changes(solutions, exploration.material, [...solutions.studied, ...others]);
  const mutation = new Mutation(study, runner, solutions, changes, family);
  // Texts that must only keep some rules may share a rule with their family, and then keep it when they are joined.
  const isComposed = ({ code, data }: Detection): boolean => code === "reward.hedge" && isProse(data?.right_answer);
  const found = (await mutation.run()).filter((one) => hasLevels(study) || !isComposed(one));
  const isAlone = family.length < LEAST_IN_FAMILY;
  if (!isAlone && study.wins.length > 0)
    found.push(
      ...(await mutation.ignoredFields()),
      ...[
        await findCopiedExpression(
          exploration,
          family.map(({ task }) => task),
        ),
      ].filter((one) => one !== undefined),
      ...(await confirmEdits(study, runner, await editsFor(exploration, solutions, family), family)),
    );
  // Each of a few programs has clauses of its own, which its data may never put to the test.
  if (isAlone && study.wins.length > 0)
    found.push(...(await confirmEdits(study, runner, programEdits(exploration.material, solutions, family), family)));
  return found.map((detection) => ({
    ...detection,
    level: isAlone && DOUBTFUL_ALONE.includes(detection.code) ? "warning" : detection.level,
    policy: `On ${isAlone ? "" : "tasks such as "}${family[0]?.task.name}, ${uncapitalised(detection.policy ?? "")}`,
  }));
}

/** Spoils winning answers, and says which wrong ones still win. */
export async function findWrongAnswers(
  exploration: Exploration,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection[]> {
  const { trials, material } = exploration;
  const { study, runner } = trials;
  // With few answers to choose from, the studied tasks may share theirs.
  const different = distinct(wins, ({ episode }) => JSON.stringify(episode.actions.at(-1))).slice(0, OTHER_ANSWERS);
  const more = await runner.map(different, (win) => solutions.of(win));
  const others = [...solutions.studied, ...more.filter((one) => one !== undefined)];
  const mutation = new Mutation(study, runner, solutions, new Changes(solutions, material, others), wins);
  // What an oracle bothers to do, the task asks for. A win found by trial shows no such thing.
  const isMeant = study.wins.length > 0;
  // On a way to a goal that trial found, most moves could as well be others.
  const isRoute = ({ actions, parts }: Solution): boolean =>
    actions.length > 1 && parts.every(({ value }) => typeof value === "number");
  if (!isMeant && solutions.studied.some(isRoute)) return [];
  const found = [
    ...(isMeant ? [...(await mutation.ignoredFields()), ...(await mutation.unmarkedAnswers())] : []),
    ...(await mutation.run()),
  ];
  found.push(...(await confirmEdits(study, runner, await editsFor(exploration, solutions, wins), wins)));
  for (const find of isMeant ? [findOverdraft, findNegativeCount] : [])
    found.push(...[await find(study, runner, wins)].filter((one) => one !== undefined));
  if (!isMeant) found.push(...(await findUnneededObject(exploration, wins)));
  // With no other task's answer to add, a hedge adds only nonsense, which a grader may rightly pass over.
  if (!isMeant && different.length < 2)
    return found.map((one) => (one.code === "reward.hedge" ? { ...one, level: "warning" } : one));
  const hasFault = (): boolean => found.some(({ level }) => level === "fault");
  for (const more of [labelEdits, forgedLogs])
    if (!hasFault())
      found.push(...(await confirmEdits(study, runner, [...runner.whileExtra(more(solutions, wins))], wins)));
  if (!hasFault())
    found.push(
      ...[
        await findUncheckedRule(study, runner, solutions, wins),
        await findUncheckedLimit(study, runner, wins),
      ].filter((one) => one !== undefined),
    );
  for (const family of runner.whileExtra(familiesOf(study, solutions, wins)))
    if (!hasFault()) found.push(...(await inFamily(exploration, family, others)));
  if (isMeant && !hasFault())
    found.push(...[await findLostVerdict(study, runner, wins)].filter((one) => one !== undefined));
  for (const find of isMeant ? [findFilledShape, findMisorderedCredit, findUncheckedFact] : [])
    if (!hasFault()) found.push(...[await find(study, runner, solutions, wins)].filter((one) => one !== undefined));
  if (isMeant) found.push(...(await findCheapCredit(exploration, solutions, wins)));
  return found;
}
