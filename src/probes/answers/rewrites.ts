import { isProse, mapScalars, textOf, textsOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { parseObject } from "../../support/json.js";
import { capitalised } from "../../support/text.js";
import type { Detection } from "../detection.js";
import type { Language } from "../material/programs.js";
import type { Runner } from "../runner.js";
import type { Exploration } from "../search/explore.js";
import type { Study, Win } from "../study.js";
import { playOnTaskOf } from "../study.js";
import type { Part, Solution, Solutions } from "./solutions.js";
import { inWrapper, withParts } from "./solutions.js";

const ENOUGH_ANSWERS = 16;

/** Digits that keep their leading zeros, or always have one length, are no quantity. */
const areCodes = (answers: string[]): boolean =>
  answers.some((answer) => /^0\d+$/.test(answer)) ||
  (answers.length >= ENOUGH_ANSWERS && answers.every(({ length }) => length > 3 && length === answers[0]?.length));

/** Harmless ways to write an answer otherwise. Undefined where one does not apply. */
const REWRITES: Record<string, (answer: string, all: string[], shown: string) => string | undefined> = {
  "with white space around it": (answer) => ` ${answer}\n`,
  "in another letter case": (answer, all) =>
    all.every((one) => /^\p{Lu}?[\p{Ll} ]+$|^\p{Lu}$/u.test(one))
      ? answer === answer.toLowerCase()
        ? capitalised(answer)
        : answer.toLowerCase()
      : undefined,
  "with a trailing zero": (answer) => (/^-?\d+\.\d+$/.test(answer) ? `${answer}0` : undefined),
  "with commas between its thousands, as the task writes them": (answer, all, shown) =>
    /^[1-9]\d{3,14}$/.test(answer) && !areCodes(all) && /\d,\d{3}\b(?![\]\d])/.test(shown)
      ? Number(answer).toLocaleString("en")
      : undefined,
  'with ".0" after it': (answer, all) =>
    /^-?[1-9]\d{0,8}$/.test(answer) && !areCodes(all) ? `${answer}.0` : undefined,
};

/** Harmless ways to write a whole reply otherwise. */
const REPLY_REWRITES: Record<string, (reply: string, languages: Language[], shown: string) => string | undefined> = {
  "with its keys in another order": (reply) => {
    const entries = Object.entries(parseObject(reply) ?? {});
    return entries.length > 1 ? JSON.stringify(Object.fromEntries(entries.reverse())) : undefined;
  },
  "with a comment in the program": (reply, languages) =>
    languages.includes("python") ? reply.replace(/^(def .*:\n)( +)/m, "$1$2# As the task asks.\n$2") : undefined,
  // Only a name that nothing else in the query or the task uses.
  "with another name for a column": (reply, languages, shown) => {
    const [naming, name = ""] = /\) AS (\w+)(?=,|\s+FROM\b)/i.exec(reply) ?? [];
    const isFree = languages.includes("sql") && naming && `${reply} ${shown}`.split(name).length === 2;
    return isFree ? reply.replace(naming, ") AS result") : undefined;
  },
  "with the query on several lines": (reply, languages) =>
    languages.includes("sql") ? reply.replace(/ (FROM) /i, "\n$1 ") : undefined,
};

interface Refusal {
  form: string;
  episode: Episode;
}

async function refusedReplies(
  { trials: { study }, material }: Exploration,
  runner: Runner,
  solutions: Solutions,
): Promise<Refusal[]> {
  const refused: Refusal[] = [];
  for (const [form, rewrite] of Object.entries(REPLY_REWRITES)) {
    const played = await runner.map(solutions.studied, async ({ win }) => {
      const { actions, results } = win.episode;
      const last = mapScalars(actions.at(-1), (value) =>
        typeof value === "string" ? (rewrite(value, material.languages, textOf(results[0])) ?? value) : value,
      );
      if (textOf(last) === textOf(actions.at(-1))) return [];
      const episode = await playOnTaskOf(study, runner, win, replaying(actions.with(-1, last as JsonObject)));
      return [episode && study.grading.earnsUnderHalf(episode, win.episode) ? episode : undefined];
    });
    const episodes = played.flat();
    if (episodes[0] && episodes.every(Boolean)) refused.push({ form, episode: episodes[0] });
  }
  return refused;
}

async function refusedAnswers(study: Study, runner: Runner, solutions: Solutions, wins: Win[]): Promise<Refusal[]> {
  const answerOf = (solution: Solution): Part | undefined =>
    solution.parts.findLast((part) => {
      const field = solutions.fieldAt(solution.actions[part.step] ?? {}, part.pointer);
      return (
        part.matters &&
        typeof part.value === "string" &&
        !isProse(part.value) &&
        // An id is copied as it is shown.
        !/^\p{L}+[-_]\d+$/u.test(textOf(inWrapper(part, part.value))) &&
        field?.choices.length === 0 &&
        !field.schema.pattern
      );
    });
  const answered = solutions.studied.flatMap((solution) =>
    [answerOf(solution)].flatMap((part) =>
      part && solution.parts.filter(({ matters }) => matters).length === 1 ? { solution, part } : [],
    ),
  );
  const others = wins.flatMap(({ episode }) =>
    solutions.partsOf(episode).filter(({ id }) => id === answered[0]?.part.id),
  );
  const all = [...answered.map(({ part }) => part), ...others].map(({ value }) => String(value));
  const refused: Refusal[] = [];
  for (const [form, rewrite] of Object.entries(REWRITES)) {
    const episodes = await runner.map(answered.slice(0, 2), async ({ solution, part }) => {
      const text = rewrite(String(part.value), all, textsOf(solution.episode.results[0]).filter(isProse).join(" "));
      // White space goes around the whole reply, where a model would put it.
      const value = text && (text.trim() === part.value ? ` ${inWrapper(part, part.value)}\n` : inWrapper(part, text));
      const episode = value
        ? await playOnTaskOf(study, runner, solution.win, replaying(withParts(solution, [[part, value]])))
        : undefined;
      return episode && !study.grading.equals(episode, solution.episode) ? episode : undefined;
    });
    if (episodes[0] && episodes.every(Boolean)) refused.push({ form, episode: episodes[0] });
  }
  return refused;
}

export async function refusedForms(
  exploration: Exploration,
  runner: Runner,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  const { study } = exploration.trials;
  const refused = [
    ...(await refusedAnswers(study, runner, solutions, wins)),
    ...(await refusedReplies(exploration, runner, solutions)),
  ];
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
