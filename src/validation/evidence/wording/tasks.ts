import { showScore } from "../../../play/score.js";
import { listOf } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { listed, onTasks, type Wording } from "./phrases.js";

export const TASK_WORDINGS: Wording[] = [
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
