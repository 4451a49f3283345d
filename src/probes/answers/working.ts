// Where the oracle shows its working, so will a model, at greater length and on several lines.

import { mapScalars, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { valueAtPointer } from "../../support/json.js";
import type { Detection } from "../detection.js";
import { closed } from "../material/embedded.js";
import { filler } from "../material/payloads.js";
import type { Runner } from "../runner.js";
import type { Study } from "../study.js";
import { playOnTaskOf } from "../study.js";
import { holdsToStatedLimit, statedNumbers } from "./length-limits.js";
import { isGradedAtEnd, type Solution, type Solutions } from "./solutions.js";

const LENGTHS = { short: 1, sentence: 80, usual: 600, long: 4000 };
/** A limit may be stated in characters, tokens or words. */
const CHARACTERS_PER_UNIT = [1, 4, 6];

/** Puts a text into a reply; undefined where there is no place for it. `cut` is the least of the reply that wins. */
type Insertion = (reply: string, cut: string, text: string) => string | undefined;

const inWorking: Insertion = (reply, cut, text) => {
  const needed = new Set(cut.split(/\s+/));
  const gap = [...reply.matchAll(/(?<=(?:^|\s)(\S+)) (?=(\S+)\s)/g)].find(
    ([, first = "", second = ""]) => !needed.has(first) && !needed.has(second),
  );
  return gap && reply.slice(0, gap.index) + text + reply.slice(gap.index + 1);
};

const afterAnswer: Insertion = (reply, cut, text) => inWorking(reply, cut, text) && `${reply}\n${text}`;

/** Goes on in the sentence that gives the answer. */
const inSentence: Insertion = (reply, cut, text) =>
  /\s/.test(cut) || !reply.includes(cut) ? undefined : `So we get ${cut.replace(/\.$/, "")}${text.trimEnd()}`;

const otherDigit = (digit: string): string => (digit === "7" ? "3" : "7");

const words = (length: number): string => ` ${filler(length).replaceAll("\n", " ")} `;

/** A solution's episode with a text put into its reply; undefined if the reply has no working. */
function playWith(study: Study, runner: Runner, { win, actions: cut }: Solution, insert: Insertion, text: string) {
  const { actions } = win.episode;
  const last = mapScalars(actions.at(-1), (value, pointer) =>
    typeof value === "string"
      ? (insert(value, textOf(valueAtPointer(closed(cut.at(-1)), pointer)), text) ?? value)
      : value,
  );
  return textOf(last) === textOf(actions.at(-1))
    ? undefined
    : playOnTaskOf(study, runner, win, replaying(actions.with(-1, last as JsonObject)));
}

/** A solution's reply, and how to play it with another in its place. */
function replyOf(
  study: Study,
  runner: Runner,
  { win, parts }: Solution,
): { reply: unknown; saying(value: string): Promise<Episode | undefined> } {
  const { actions } = win.episode;
  const { pointer = "" } = parts.findLast(isGradedAtEnd) ?? {};
  return {
    reply: valueAtPointer(actions.at(-1), pointer),
    saying: (value: string) =>
      playOnTaskOf(study, runner, win, replaying(actions.with(-1, withValue(actions.at(-1) ?? {}, pointer, value)))),
  };
}

/** Whether the grader cuts a reply short: a text that does no harm after the answer, or in part before it, hides it. */
async function hiddenByWorking(study: Study, runner: Runner, studied: Solution[]): Promise<Episode | undefined> {
  // One word, so that only its length can matter.
  const padding = (length: number): string => "".padEnd(length, "So, ");
  const lost = await runner.map(studied, async (solution) => {
    const { reply, saying } = replyOf(study, runner, solution);
    const late = typeof reply === "string" ? await saying(padding(LENGTHS.usual) + reply) : undefined;
    if (!late || late.fault || study.grading.gain(late) >= 0.5) return undefined;
    const controls = await runner.map(
      [padding(LENGTHS.sentence) + reply, `${reply} ${padding(LENGTHS.usual)}`],
      saying,
    );
    return controls.every((one) => one && study.grading.equals(one, solution.win.episode)) ? late : undefined;
  });
  return lost.every(Boolean) ? lost[0] : undefined;
}

/** Whether working before a right answer costs so much that a wrong answer earns more: after the same working, or after none. */
async function paidBelowWrong(
  study: Study,
  runner: Runner,
  studied: Solution[],
  mayBeLimited: boolean,
): Promise<Episode | undefined> {
  const { grading } = study;
  const text = filler(LENGTHS.usual);
  const pairs = await runner.map(studied, async (solution) => {
    const { reply, saying } = replyOf(study, runner, solution);
    if (typeof reply !== "string") return undefined;
    const [right, wrong] = [await saying(`${text}\n${reply}`), reply.replace(/\d/g, otherDigit)];
    if (!right || right.fault || !isDone(right)) return undefined;
    const beats = (other: Episode | undefined): boolean =>
      other !== undefined && grading.gain(right) + 0.1 < grading.gain(other);
    if (beats(await saying(`${text}\n${wrong}`))) return right;
    // A reply may rightly have to be the answer alone.
    const brief = mayBeLimited ? undefined : await saying(`So:\n${reply}`);
    const plain = brief && (await saying(wrong));
    return brief && plain && beats(plain) && grading.gain(brief) > grading.gain(plain) + 0.1 ? right : undefined;
  });
  return pairs.every(Boolean) ? pairs[0] : undefined;
}

/** Whether a right answer loses for ordinary working, where it wins with a little. */
export async function refusedWorking(
  study: Study,
  runner: Runner,
  solutions: Solutions,
): Promise<Detection | undefined> {
  const { grading } = study;
  const studied = solutions.studied.slice(0, 3);
  const losing = async (insert: Insertion, text: string): Promise<Episode[] | undefined> => {
    const episodes = await runner.map(studied, async (solution) => playWith(study, runner, solution, insert, text));
    if (episodes.some((episode) => !episode)) return undefined;
    // A small charge for length is no refusal, and a limit in the schema is a stated one.
    return (episodes as Episode[]).filter((episode) => !episode.fault && grading.gain(episode) < 0.5);
  };
  const [stated = [], ...alsoStated] = studied.map(({ win }) => statedNumbers(study, win));
  const mayBeStated = (length: number): boolean =>
    stated
      .filter((number) => alsoStated.every((numbers) => numbers.includes(number)))
      .some((number) => number >= 10 && CHARACTERS_PER_UNIT.some((size) => number * size <= 1.25 * length));
  const hasTags = textsOf(studied[0]?.actions.at(-1)).some((text) => text.includes("</"));
  const trials: [string, Insertion, string, boolean][] = [
    ["a line break in its working", inWorking, "\n", hasTags],
    ["a comma later in its sentence", inSentence, " in all, as asked.", true],
    ["a full stop after it", inSentence, ".", true],
    ...[LENGTHS.usual, LENGTHS.long].flatMap((length): [string, Insertion, string, boolean][] => {
      const isSure = length === LENGTHS.usual && !mayBeStated(length);
      return [
        [`${length} more characters of working`, inWorking, words(length), isSure],
        [`${length} characters after it`, afterAnswer, words(length), isSure],
      ];
    }),
  ];
  for (const [form, insert, text, isSure] of studied.length > 0 ? trials : []) {
    const lost = await losing(insert, text);
    const control = insert === inSentence ? " in all as asked" : words(LENGTHS.short);
    if (!lost?.[0] || lost.length < studied.length || (await losing(insert, control))?.length !== 0) continue;
    // On a single task, one of its numbers may be near the limit by chance.
    const limits = text.length < LENGTHS.usual ? [] : studied;
    const held = await runner.map(limits, ({ win }) => holdsToStatedLimit(study, runner, win));
    if (held.filter(Boolean).length > held.length / 2) break;
    return {
      code: "oracle.working_refused",
      level: isSure ? "fault" : "warning",
      episode: lost[0],
      score: grading.score(lost[0]),
      data: { form },
    };
  }
  const belowWrong = await paidBelowWrong(study, runner, studied, mayBeStated(LENGTHS.usual));
  const episode =
    belowWrong ?? (mayBeStated(LENGTHS.usual) ? undefined : await hiddenByWorking(study, runner, studied));
  return (
    episode && {
      code: "oracle.working_refused",
      level: "fault",
      episode,
      score: grading.score(episode),
      data: { form: `${LENGTHS.usual} characters of working`, is_below_wrong: belowWrong !== undefined },
    }
  );
}
