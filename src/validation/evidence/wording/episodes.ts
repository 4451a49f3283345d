import { showScore } from "../../../play/score.js";
import type { Detection } from "../../../probes/detection.js";
import { listOf, showValue } from "../../../support/json.js";
import { someOf } from "../../../support/text.js";
import { SHOWN_TASKS, type Wording } from "./phrases.js";

function parting({ data = {} }: Detection): string {
  const [first, second] = listOf(data.values);
  return `at ${data.step === 0 ? "the reset" : `step ${data.step}`}, ${data.pointer || "its end"}: ${first}, then ${second}`;
}

const PAID_AFTER: Record<string, string> = {
  win: "After a win, the last action is paid again",
  end: "After the end, the last action is paid again",
  loss: "After a lost episode has ended, the right answer is still paid",
  other: "After a win, another action is still paid",
};

export const EPISODE_WORDINGS: Wording[] = [
  {
    code: "step.crash",
    message: ({ episode, data }) =>
      data?.waited_s
        ? `${data.sent} got no reply in ${data.waited_s} s. If nothing stops it, one such rollout holds up the rest.`
        : `${data?.every_step ? "Every step that was tried fails." : episode?.actions.length ? "An action that fits the schema breaks the episode." : `The task ${data?.task} cannot be started.`} ${episode?.fault?.message}`,
    fix: ({ data }) =>
      data?.waited_s
        ? "Run what the agent sends under a time limit, and score what passes it as wrong."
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
      if (detection.data?.is_incidental)
        return `Two episodes with seed ${detection.data.seed} differ ${parting(detection)}. The oracle's actions earn the same, so this may be only a duration, a count or a made-up id.`;
      const isZeroOnly = String(detection.data?.seeds) === "0";
      return `Two episodes with seed ${detection.data?.seed} differ ${parting(detection)}.${isZeroOnly ? " Other seeds repeat, so seed 0 is treated as no seed." : ""} Rollouts of one group would not share a task.`;
    },
    fix: ({ data }) =>
      data?.is_incidental
        ? "Leave that value out, or draw it from the seed."
        : "Let reset take `seed`, 0 included, and draw every random value from one generator seeded with it.",
  },
  {
    code: "seed.one_task",
    message: ({ data }) =>
      data?.levels
        ? `The listed tasks are the same under every seed, ${data.tasks} in all, so a model can learn their answers by heart.`
        : `${data?.seeds} seeds gave ${data?.tasks === 1 ? "the same episode" : `only ${data?.tasks} different episodes`}, so a trainer that varies the seed sees no more than that.`,
    fix: ({ data }) =>
      data?.levels
        ? "Let the seed draw the details of each task, or list many more."
        : "Let the seed choose the task. If a reset option does, list its values under `tasks` in validation/options.yaml.",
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
];
