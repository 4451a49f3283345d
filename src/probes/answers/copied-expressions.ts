// A grader that only tests whether two expressions are equal takes the question's own expression for its answer.

import { distinct, textsOf, withValue } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { BARE } from "../material/wrappers.js";
import type { Exploration } from "../search/explore.js";

const TASKS = { least: 6, most: 12 };
/** Numbers, one-letter names, operators and brackets, but no word. */
const FORMULA = /(?:(?<!\p{L})\p{L}(?!\p{L})|\d+(?:\.\d+)?|[-+*/^() ])+/gu;

function formulaIn({ results }: Episode): string | undefined {
  const all = textsOf(results[0]?.observation).flatMap((text) => text.slice(0, 4000).match(FORMULA) ?? []);
  return all
    .map((formula) => formula.trim())
    .filter((formula) => /[\w)] ?[-+*/^] ?[\w(]/.test(formula))
    .sort((a, b) => b.length - a.length)[0];
}

export async function findCopiedExpression(
  { trials, forms, wrappers }: Exploration,
  all: Task[],
): Promise<Detection | undefined> {
  const { study, runner } = trials;
  const { grading, plan } = study;
  const [field, more] = forms
    .flatMap(({ fields }) => fields)
    .filter(({ type, choices }) => type === "text" && choices.length === 0);
  const tasks = all.slice(0, TASKS.most);
  if (!field || more || grading.isTopUnknown || tasks.length < TASKS.least) return undefined;
  const { before, after } = wrappers[0] ?? BARE;
  const sending = (task: Task, rewrite: (formula: string) => string): Promise<Episode> =>
    runner.play(task, (soFar) => {
      const formula = formulaIn(soFar);
      const action = formula && withValue(plan.actions.at(-1) ?? {}, field.pointer, before + rewrite(formula) + after);
      return replaying(action ? [action] : [])(soFar);
    });
  const copies: Episode[] = [];
  for (const task of tasks) {
    copies.push(await sending(task, (formula) => formula));
    if (!grading.isWin(copies.at(-1) as Episode)) return undefined;
  }
  // Where only the very text wins, to copy it is the task. Where a wrong one does too, that is another fault.
  const [equal, wrong] = await runner.map(["+0", "+7"], (term) =>
    sending(tasks[0] as Task, (one) => `(${one})${term}`),
  );
  if (!equal || !wrong || !grading.isWin(equal) || grading.isWin(wrong) || distinct(copies.map(formulaIn)).length < 2)
    return undefined;
  return {
    code: "reward.echo",
    level: "fault",
    policy: "Sending the question's own expression, not worked out,",
    episode: copies[0],
    rate: { wins: copies.length, played: copies.length },
    score: mean(copies.map((one) => grading.score(one))),
    control: grading.score(wrong),
    best: grading.top,
  };
}
