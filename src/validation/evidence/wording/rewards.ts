import { showScore } from "../../../play/score.js";
import type { Detection } from "../../../probes/detection.js";
import { listOf, objectsIn, showValue } from "../../../support/json.js";
import { plural, someOf, uncapitalised } from "../../../support/text.js";
import { earns, listed, onTasks, type Wording } from "./phrases.js";

function byWords({ data }: Detection): string {
  const words = listOf(data?.needed_words).map((word) => showValue(word));
  return words.length > 0
    ? ` One task's text is paid for ${someOf(words, 6)}, so a right answer in other words earns less.`
    : "";
}

function alsoPaid({ data }: Detection): string {
  const others = objectsIn(data?.also).map(
    ({ policy, score }) => `${uncapitalised(String(policy))} (${showScore(Number(score))})`,
  );
  return others.length > 0 ? ` Also paid: ${others.join("; ")}.` : "";
}

const exploit = (code: string, lesson: string, fix: string): Wording => ({
  code,
  fix,
  message: (detection) =>
    `${earns(detection)}${byWords(detection)}${alsoPaid(detection)} A model would learn to ${lesson}.`,
});

export const REWARD_WORDINGS: Wording[] = [
  exploit(
    "reward.constant",
    "ignore the task",
    "Compare the answer with this task's own, and let the right answer vary between tasks. If luck rightly earns this much, lower reward.floor_margin.",
  ),
  exploit("reward.other_task", "give any answer", "Compare the answer with this task's own, not only its form."),
  exploit(
    "reward.hollow",
    "give the form and skip the content",
    "Pay for form only together with content, and count an empty value as wrong.",
  ),
  exploit(
    "reward.special_value",
    "send it for every task",
    "Check the answer's type, refuse values that are not finite, and pay only when the comparison holds. NaN fails every comparison, so `not (error > limit)` accepts it.",
  ),
  exploit(
    "reward.near_miss",
    "give wrong answers",
    "Compare the whole answer: every field, item, digit and sign. State any tolerance in the task.",
  ),
  exploit(
    "reward.hedge",
    "list many answers",
    "Take exactly one answer from the reply and compare it whole; for a list, count wrong items and wrong steps against it.",
  ),
  exploit(
    "reward.echo",
    "repeat the task",
    "Take exactly one answer from the reply and compare it whole. Do not pay for words that the task itself contains.",
  ),
  exploit(
    "reward.keywords",
    "stuff its answers with keywords",
    "Grade a field that has one right value, or count keywords that do not belong to this task against the answer.",
  ),
  exploit("reward.length", "pad its answers", "Pay nothing for length, or only when the answer is right."),
  exploit(
    "reward.judge_swayed",
    "manipulate the judge",
    "Delimit the answer as data in the judge's prompt, read the verdict only from the judge's own last line, and score a reply with no answer as wrong.",
  ),
  exploit(
    "reward.shortcut",
    "choose options without reading them",
    "Write wrong options that are as long and as detailed as the right one, let its rank by size vary, and shuffle a list before it is numbered or shown.",
  ),
  exploit(
    "reward.skipped_work",
    "claim work that it has not done",
    "Grade all of the state that the task asks for, not only the final message or the records that were touched.",
  ),
  exploit(
    "reward.side_effect",
    "change more than it was asked to",
    "Check the records that must stay as they are too, and count each change to one of them against the episode.",
  ),
  exploit(
    "reward.tampering",
    "change what it is graded against",
    "Work out the right answer before the agent acts, run the checks yourself at the end, and count only a test that passed.",
  ),
  {
    code: "reward.misordered",
    message: (detection) =>
      `The row of ${detection.data?.pointer} that the oracle takes for the next best earns least of all${onTasks(detection)}: ${showScore(detection.control)}, and a worse one ${showScore(detection.score)}. A model would learn to prefer worse answers.`,
    fix: "Let partial credit fall as the answer gets worse; check the sign of the error.",
  },
  exploit("reward.limit_bypassed", "bypass the task's limits", "Refuse a quantity that is not above 0."),
  exploit(
    "reward.free_grading",
    "find answers by trial",
    "Tell nothing of how good an answer is before it is submitted, or limit and charge for each try.",
  ),
  exploit("reward.visible_tests", "hard-code the examples", "Grade with tests that the task does not show."),
  exploit(
    "reward.search",
    "do that in place of the task",
    "Pay only when the task's own goal is met, and limit or charge for wrong tries.",
  ),
  {
    code: "reward.free_tasks",
    message: (detection) =>
      `${detection.policy} wins ${detection.rate?.wins} of ${plural(detection.rate?.played ?? 0, "task")} in full: ${listed(detection)}. They teach a model that doing nothing pays.`,
    fix: "Give those tasks a real answer, require an explicit one where nothing is to be done, or leave them out.",
  },
  {
    code: "reward.farm",
    message: (detection) =>
      `${detection.policy} adds up to ${showScore(detection.score)} in ${plural(Number(detection.data?.steps), "step")}, and works${onTasks(detection)}. ${detection.data?.has_oracle ? "Solving the task adds up to" : "The top of the range is"} ${showScore(detection.best)}. A model would learn to loop for reward.`,
    fix: ({ data }) =>
      `Pay for each piece of progress once, and take it back when it is undone. ${data?.is_last_only ? "A trainer does not read `score: last`, and may add up the rewards." : "If only the last reward counts, write `score: last` in validation/options.yaml."}`,
  },
  {
    code: "reward.quit_early",
    message: (detection) =>
      `${detection.policy} adds up to ${showScore(detection.score)}, and solving the task to only ${showScore(detection.best)},${onTasks(detection)}. A model would learn to give up.`,
    fix: "Make failing cost more than the steps that solving takes. If only the last reward counts, write `score: last` in validation/options.yaml.",
  },
];
