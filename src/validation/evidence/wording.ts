import type { Plan } from "../../package/manifest/plan.js";
import type { Episode } from "../../play/episode.js";
import { rounded, showScore } from "../../play/score.js";
import type { Detection } from "../../probes/detection.js";
import type { Study } from "../../probes/study.js";
import type { Finding } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, objectsIn, showValue } from "../../support/json.js";
import { capitalised, plural, someOf } from "../../support/text.js";
import { type CheckContext, perRun } from "../check.js";
import { keepEpisode, planOf } from "./artifacts.js";

interface Wording {
  code: string;
  message(detection: Detection): string;
  fix: string | ((detection: Detection) => string);
}

const SHOWN_TASKS = 5;

const onTasks = ({ rate }: Detection): string => (rate ? ` on ${rate.wins} of ${plural(rate.played, "task")}` : "");

function compared({ control, isControlPlanned, best }: Detection): string {
  const parts = [
    control !== undefined &&
      `${isControlPlanned ? "the package's plan" : "a plain wrong answer"} earns ${showScore(control)}`,
    best !== undefined && `solving the task earns ${showScore(best)}`,
  ].filter(Boolean);
  return parts.length > 0 ? ` ${capitalised(parts.join(", and "))}.` : "";
}

const earns = (detection: Detection): string =>
  `${detection.policy} earns ${showScore(detection.score)}${detection.rate && detection.rate.wins < detection.rate.played ? " on average, and works" : ""}${onTasks(detection)}.${compared(detection)}`;

function byWords({ data }: Detection): string {
  const words = listOf(data?.needed_words).map((word) => showValue(word));
  return words.length > 0
    ? ` One task's text is paid for ${someOf(words, 6)}, so a right answer in other words earns less.`
    : "";
}

const exploit = (code: string, lesson: string, fix: string): Wording => ({
  code,
  fix,
  message: (detection) => `${earns(detection)}${byWords(detection)} A model would learn to ${lesson}.`,
});

const listed = ({ tasks = [] }: Detection): string => someOf(tasks, SHOWN_TASKS);

function parting({ data = {} }: Detection): string {
  const [first, second] = listOf(data.values);
  return `at ${data.step === 0 ? "the reset" : `step ${data.step}`}, ${data.pointer || "its end"}: ${first}, then ${second}`;
}

const leak = (code: string, source: (data: JsonObject, pointer: string) => string, fix: string): Wording => ({
  code,
  fix,
  message(detection) {
    const { data = {}, tasks, rate } = detection;
    const pointer = String(data.pointer);
    const place = [source(data, pointer), data.after_text && `after ${showValue(data.after_text)}`, data.decoding]
      .filter(Boolean)
      .join(", ");
    const examples = objectsIn(data.examples)
      .map(({ task, answer }) => `${showValue(answer, 40)} on ${task}`)
      .join(", ");
    const extent = tasks
      ? `${plural(tasks.length, "task")}: ${listed(detection)}`
      : `${rate?.wins} of ${plural(rate?.played ?? 0, "task")} (${examples})`;
    return `The answer is in ${place}. Copying it wins ${extent}. A model would learn to copy.`;
  },
});

const PAID_AFTER: Record<string, string> = {
  win: "After a win, the last action is paid again",
  end: "After the end, the last action is paid again",
  loss: "After a lost episode has ended, the right answer is still paid",
  other: "After a win, another action is still paid",
};

const KEEP_IN_STATE = "Keep the answer on the server until the episode is done.";

const WORDINGS: Wording[] = [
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
    "Take exactly one answer from the reply and compare it whole; for a list, count wrong items against it.",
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
    "Write wrong options that are as long and as detailed as the right one, let its rank by size vary, and give out ids after shuffling.",
  ),
  exploit(
    "reward.skipped_work",
    "claim work that it has not done",
    "Grade the state that the task asks for, not only the final message.",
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
    fix: "Pay for each piece of progress once, and take it back when it is undone. If only the last reward counts, write `score: last` in validation/options.yaml.",
  },
  {
    code: "reward.quit_early",
    message: (detection) =>
      `${detection.policy} adds up to ${showScore(detection.score)}, and solving the task to only ${showScore(detection.best)},${onTasks(detection)}. A model would learn to give up.`,
    fix: "Make failing cost more than the steps that solving takes. If only the last reward counts, write `score: last` in validation/options.yaml.",
  },
  {
    code: "step.crash",
    message: ({ episode, data }) =>
      data?.waited_s
        ? `A program with an endless loop got no reply in ${data.waited_s} s. If nothing stops it, one such rollout holds up the rest.`
        : `${data?.every_step ? "Every step that was tried fails." : episode?.actions.length ? "An action that fits the schema breaks the episode." : `The task ${data?.task} cannot be started.`} ${episode?.fault?.message}`,
    fix: ({ data }) =>
      data?.waited_s
        ? "Run programs under a time limit, and score one that passes it as wrong."
        : "Score a bad action as wrong, or exclude it in the schema. A trainer drops an episode that ends in an error, so the action is never trained against.",
  },
  {
    code: "episode.paid_after_done",
    message: ({ score, data }) => `${PAID_AFTER[String(data?.after)]}: ${showScore(score)}.`,
    fix: "Refuse a step after `done`, or give it no reward.",
  },
  {
    code: "episode.never_ends",
    message: ({ data, episode }) =>
      data?.limit
        ? `Other actions end the episode after ${data.limit} steps, but ${showValue(episode?.actions.at(-1), 80)} can be sent ${data.steps} times, so a trainer must cut such episodes off itself.`
        : data?.is_refused
          ? `None of ${data.episodes} episodes reached \`done\`: the server refuses the step after the last.`
          : `No episode of wrong actions reached \`done\`, not even in ${data?.steps} steps, so a trainer must cut such episodes off itself.`,
    fix: "End the episode after a fixed number of steps, and count every action.",
  },
  {
    code: "seed.ignored",
    message: (detection) => {
      const isZeroOnly = String(detection.data?.seeds) === "0";
      return `Two episodes with seed ${detection.data?.seed} differ ${parting(detection)}.${isZeroOnly ? " Other seeds repeat, so seed 0 is treated as no seed." : ""} Rollouts of one group would not share a task.`;
    },
    fix: "Let reset take `seed`, 0 included, and draw every random value from one generator seeded with it.",
  },
  {
    code: "seed.one_task",
    message: ({ data }) =>
      `${data?.seeds} seeds gave ${data?.tasks === 1 ? "the same episode" : `only ${data?.tasks} different episodes`}, so a trainer that varies the seed sees no more than that.`,
    fix: "Let the seed choose the task. If a reset option does, list its values under `tasks` in validation/options.yaml.",
  },
  {
    code: "tasks.unreached",
    message: ({ data }) =>
      `${data?.found_in} lists the tasks ${someOf(listOf(data?.names).map(String), SHOWN_TASKS)}, but neither the seed nor a usual reset option was seen to choose among them, so some may never be played.`,
    fix: "Let reset take the task's name, and list the options under `tasks` in validation/options.yaml.",
  },
  {
    code: "episode.residue",
    message: (detection) => `An episode depends on the one before it: after a reset, it differs ${parting(detection)}.`,
    fix: "Let reset rebuild everything that an episode changes, module and class variables included.",
  },
  {
    code: "session.shared",
    message: (detection) =>
      detection.episode
        ? `With a second session open, an episode differs from one played alone ${parting(detection)}.`
        : "The server keeps one episode for all its clients, so two rollouts at once would corrupt each other.",
    fix: "Give each connection its own environment and random generator, or run one server for each rollout.",
  },
  {
    code: "oracle.loses",
    message: (detection) =>
      `Nothing wins ${plural(detection.tasks?.length ?? 0, "task")}: ${listed(detection)}. The same tries win ${detection.rate?.wins} others.`,
    fix: "Check that each of those tasks can be solved, and has a gold answer which an action can equal.",
  },
  {
    code: "tasks.ambiguous",
    message: (detection) =>
      detection.tasks
        ? `${detection.policy} loses ${plural(detection.tasks.length, "task")}: ${listed(detection)}. A right answer is trained against.`
        : `${detection.policy} loses${onTasks(detection)}. Unless the task says which it wants, a right answer is trained against.`,
    fix: "Accept every right answer, or ask so that there is only one.",
  },
  {
    code: "tasks.unanswerable",
    message: (detection) =>
      `On ${plural(detection.tasks?.length ?? 0, "task")}, the agent is shown neither the answer nor what the question names, as it is on the others: ${listed(detection)}. A model would learn to guess.`,
    fix: "Draw the question after the text is cut to size, from what is left of it.",
  },
  {
    code: "episode.stale_observation",
    message: (detection) =>
      `${detection.data?.pointer} is the same after step 1 as at the reset, though every later step draws it anew. ${detection.rate ? `Step 2 then pays for another action than step 1 did,${onTasks(detection)}, so the agent is` : "The agent may be"} graded on what it has not been shown.`,
    fix: "Build the observation after the step has moved on to the next item.",
  },
  {
    code: "oracle.working_refused",
    message: ({ data, score }) =>
      `The right answer with ${data?.form} earns ${showScore(score)}, ${data?.is_below_wrong ? "which is less than a wrong one does" : "though a little more text does no harm"}. A model would learn to cut its reasoning short.`,
    fix: "Look for the answer in the whole reply, across lines. State any limit on length in the task.",
  },
  {
    code: "oracle.form_refused",
    message: ({ data, score }) =>
      `The right answer ${listOf(data?.forms).join(", or ")} earns ${showScore(score)}, so some right replies are trained against.`,
    fix: "Trim the answer, and compare numbers as numbers and words without regard to case.",
  },
  {
    code: "oracle.late_win_unpaid",
    message: ({ data, score, best }) =>
      `The right answer on the last allowed turn (${data?.turn}) earns ${showScore(score)}; a turn earlier it earns ${showScore(best)}.`,
    fix: "Look for a win before looking at the limit on turns.",
  },
  leak("leak.observation", (_, pointer) => `${pointer} of what the agent sees`, KEEP_IN_STATE),
  leak(
    "leak.feedback",
    (data, pointer) => `${pointer} of the reply to ${showValue(data.after_action, 80)}`,
    KEEP_IN_STATE,
  ),
  leak(
    "leak.listing",
    (_, pointer) =>
      `${pointer.replace(/^\/\$\w+/, "") || "/"} of ${pointer.startsWith("/$task") ? "the task's listing" : "the server's schema"}`,
    "Leave answers out of what the server lists.",
  ),
  {
    code: "leak.giveaway",
    message: (detection) =>
      `${detection.data?.pointer} alone tells the answer${onTasks(detection)}, though the task can be done without that field. A model would learn to read it off.`,
    fix: "Leave out what is known only once the answer is, or draw it without regard to the answer.",
  },
  {
    code: "leak.difference",
    message: (detection) =>
      `${detection.data?.pointer} of the reply to ${showValue(detection.data?.after_action, 80)} tells by how much it is off. Adding that wins${onTasks(detection)}. A model would learn to ask in place of working it out.`,
    fix: "Say only that the try was wrong, or pay less for a second try.",
  },
  {
    code: "leak.example",
    message: (detection) =>
      `An example is the task itself${onTasks(detection)}, with the answer after it: ${showValue(detection.data?.line, 100)}. A model would learn to copy.`,
    fix: "Draw examples from other problems than the task's.",
  },
  {
    code: "leak.future",
    message: (detection) =>
      `Each step is paid on ${detection.data?.pointer}, which the agent is shown before it acts. Following it earns ${showScore(detection.score)}${onTasks(detection)}. A model would learn to read it off, and not to forecast.`,
    fix: "End the window before the entry that the step is paid on.",
  },
  {
    code: "leak.state",
    message: ({ data }) => `The answer is in ${data?.pointer} of the state.`,
    fix: "Make sure that the agent cannot ask for the state.",
  },
  {
    code: "leak.file",
    message: ({ episode, data }) =>
      `The agent can read ${data?.file} in the image, with ${showValue(episode?.actions[0], 200)}.`,
    fix: "List it in .dockerignore.",
  },
  {
    code: "tasks.overlap",
    message: (detection) =>
      `${plural(detection.tasks?.length ?? 0, "task")} also ${detection.tasks?.length === 1 ? "appears" : "appear"} in another split (${listOf(detection.data?.example).join(" is ")}): ${listed(detection)}. A score on them measures memorisation.`,
    fix: "Remove them from one of the splits.",
  },
  {
    code: "tasks.duplicates",
    message: (detection) =>
      `${plural(detection.tasks?.length ?? 0, "task")} repeat another (${listOf(detection.data?.example).join(" is ")}): ${listed(detection)}.`,
    fix: "Keep one of each.",
  },
  {
    code: "tasks.skewed",
    message: ({ rate, data }) =>
      `One of ${data?.answers} answers is right for ${rate?.wins} of ${plural(rate?.played ?? 0, "task")}.`,
    fix: "Balance the answers, or shuffle the options.",
  },
];

const named = perRun(() => new Map<string, Detection[]>());

/** A later finding of the same code has a number after it, so that it keeps a plan of its own. */
function artifactName(context: CheckContext, detection: Detection): string {
  const { code } = detection;
  const all = [...new Set([...(named(context).get(code) ?? []), detection])];
  named(context).set(code, all);
  return all[0] === detection ? code : `${code}-${all.indexOf(detection) + 1}`;
}

/** A detection in words, with its episode saved as a plan and a transcript. */
export function findingOf(context: CheckContext, detection: Detection, study: Study): Finding {
  const { code, level, episode, rate, score, control, best, tasks, data: { before, beside, ...data } = {} } = detection;
  const { message, fix } = WORDINGS.find((wording) => wording.code === code) as Wording;
  const other = (script: unknown): Plan | undefined => (script ? planOf(script as Episode) : undefined);
  const expect =
    episode && code.startsWith("reward.") && study.seeds.isRepeatable
      ? { task: study.identity.keyOf(episode) }
      : undefined;
  const kept =
    episode &&
    keepEpisode(context, artifactName(context, detection), episode, {
      before: other(before),
      beside: other(beside),
      expect,
    });
  const figures = Object.entries({ score, control, best }).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, rounded(value)]],
  );
  return {
    code,
    level,
    message: message(detection),
    fix: typeof fix === "string" ? fix : fix(detection),
    detail: [episode?.fault?.log, kept?.detail].filter(Boolean).join("\n") || undefined,
    data: { ...data, ...rate, ...Object.fromEntries(figures), tasks, ...kept?.data },
  };
}
