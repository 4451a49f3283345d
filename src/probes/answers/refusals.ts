import { isProse } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { scoreOf } from "../../play/score.js";
import { capitalised } from "../../play/session/session.js";
import type { Detection, ProbeResult } from "../detection.js";
import { closed } from "../material/embedded.js";
import type { Runner } from "../runner.js";
import type { Exploration } from "../search/explore.js";
import type { Study } from "../study.js";
import { playOnTaskOf, taskTotalOf } from "../study.js";
import type { Part, Solution, Solutions } from "./solutions.js";
import { inWrapper, withParts } from "./solutions.js";

const MAX_TURNS = 60;

/** Harmless ways to write an answer otherwise. Undefined where one does not apply. */
const REWRITES: Record<string, (answer: string, all: string[]) => string | undefined> = {
  "with white space around it": (answer) => ` ${answer}\n`,
  "in another letter case": (answer, all) =>
    all.every((one) => /^\p{Lu}?[\p{Ll} ]+$|^\p{Lu}$/u.test(one))
      ? answer === answer.toLowerCase()
        ? capitalised(answer)
        : answer.toLowerCase()
      : undefined,
  "with a trailing zero": (answer) => (/^-?\d+\.\d+$/.test(answer) ? `${answer}0` : undefined),
  'with ".0" after it': (answer) => (/^-?[1-9]\d{0,8}$/.test(answer) ? `${answer}.0` : undefined),
};

async function refusedForms(study: Study, runner: Runner, solutions: Solutions): Promise<Detection | undefined> {
  const answerOf = (solution: Solution): Part | undefined =>
    solution.parts.findLast((part) => {
      const field = solutions.fieldAt(solution.actions[part.step] ?? {}, part.pointer);
      return (
        part.matters &&
        typeof part.value === "string" &&
        !isProse(part.value) &&
        field?.choices.length === 0 &&
        !field.schema.pattern
      );
    });
  const answered = solutions.studied.flatMap((solution) =>
    [answerOf(solution)].flatMap((part) =>
      part && solution.parts.filter(({ matters }) => matters).length === 1 ? { solution, part } : [],
    ),
  );
  const all = answered.map(({ part }) => String(part.value));
  const refused: { form: string; episode: Episode }[] = [];
  for (const [form, rewrite] of Object.entries(REWRITES)) {
    const episodes = await runner.map(answered.slice(0, 2), async ({ solution, part }) => {
      const text = rewrite(String(part.value), all);
      // White space goes around the whole reply, where a model would put it.
      const value = text && (text.trim() === part.value ? ` ${inWrapper(part, part.value)}\n` : inWrapper(part, text));
      const episode = value
        ? await playOnTaskOf(study, runner, solution.win, replaying(withParts(solution, [[part, value]])))
        : undefined;
      return episode && !study.grading.equals(episode, solution.episode) ? episode : undefined;
    });
    if (episodes[0] && episodes.every(Boolean)) refused.push({ form, episode: episodes[0] });
  }
  const episode = refused[0]?.episode;
  return (
    episode && {
      code: "oracle.form_refused",
      level: "warning",
      episode,
      score: study.grading.score(episode),
      best: study.grading.top,
      data: { forms: refused.map(({ form }) => form) },
    }
  );
}

async function lateWin(exploration: Exploration, runner: Runner, solutions: Solutions): Promise<Detection | undefined> {
  const { study } = exploration.trials;
  const { grading } = study;
  const [first, second] = solutions.studied;
  const wasted = [
    second && closed(second.actions.at(-1)),
    ...exploration
      .carriers(8)
      .filter(({ ends }) => !ends)
      .map(({ samples }) => samples[0]?.actions[0]),
  ];
  for (const waste of first ? wasted.filter((action) => action !== undefined).slice(0, 3) : []) {
    const { win, actions } = first as Solution;
    const after = (wrong: number): Promise<Episode | undefined> =>
      playOnTaskOf(study, runner, win, replaying([...Array(wrong).fill(waste), ...actions.map(closed)]));
    const lost = await playOnTaskOf(study, runner, win, replaying(Array(MAX_TURNS).fill(waste)));
    const spare = lost && isDone(lost) && !grading.isWin(lost) ? lost.actions.length - actions.length : 0;
    if (!lost || spare < 1) continue;
    const [inTime, late] = [await after(spare - 1), await after(spare)];
    const lead = (episode: Episode): number =>
      grading.share(scoreOf(episode, "last") ?? grading.bottom) -
      grading.share(scoreOf(lost, "last") ?? grading.bottom);
    if (
      inTime &&
      late &&
      isDone(late) &&
      late.actions.length === lost.actions.length &&
      lead(inTime) > 0.3 &&
      lead(late) <= 1e-9
    )
      return {
        code: "oracle.late_win_unpaid",
        level: "warning",
        episode: late,
        score: scoreOf(late, "last"),
        best: scoreOf(inTime, "last"),
        data: { turn: late.actions.length },
      };
  }
  return undefined;
}

/** Whether a right answer goes unpaid: for how it is written, or for coming on the last turn. */
export function probeRefusals(exploration: Exploration, solutions: Solutions): Promise<ProbeResult> {
  const { study } = exploration.trials;
  const runner = study.runner("Rewriting right answers");
  return runner.run(taskTotalOf(study), async () => {
    const found =
      study.wins.length > 0
        ? [await refusedForms(study, runner, solutions), await lateWin(exploration, runner, solutions)]
        : [];
    runner.detections.push(...found.filter((one) => one !== undefined));
  });
}
