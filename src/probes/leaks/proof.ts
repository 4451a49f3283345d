import { formFits } from "../../play/actions/forms.js";
import { distinct, isProse, leavesOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { replaying } from "../../play/episode.js";
import { rewardOf } from "../../play/score.js";
import type { Task } from "../../play/tasks.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Solutions } from "../answers/solutions.js";
import { wrongValue } from "../answers/solutions.js";
import type { Detection } from "../detection.js";
import type { Fill } from "../material/fills.js";
import type { Place, View } from "../material/places.js";
import { copyFrom, isCut, placesOf, tokensOf, viewOf } from "../material/places.js";
import { BARE } from "../material/wrappers.js";
import type { Exploration } from "../search/explore.js";
import { fillsOf, type Move, type Policy } from "../search/policy.js";
import type { Trials } from "../search/trials.js";
import type { Win } from "../study.js";
import { PLAIN } from "./decodings.js";
import { leakLevel } from "./fairness.js";
import { STEADY } from "./steady-places.js";

/** A look that costs a step may cost some reward too, so a win need not be perfect. */
export const WINNING_GAIN = 0.75;
/** A reply may give away only some of an answer's fields. */
const PART_GAIN = 0.5;
const PASSAGE_WORDS = 12;
/** So many characters on each side of a value show that it is quoted. */
const QUOTED = 8;

const codeFor = ({ pointer }: Place, isFeedback: boolean): string =>
  pointer.startsWith("/$") ? "leak.listing" : isFeedback ? "leak.feedback" : "leak.observation";

/** Whether a reply shows a value only because it quotes the text that was sent, as an error message does. */
function isQuoted(value: string, reply: unknown, sent: JsonObject | undefined): boolean {
  return textsOf(sent).some((text) => {
    const at = text.indexOf(value);
    return at >= 0 && textOf(reply).includes(text.slice(Math.max(at - QUOTED, 0), at + value.length + QUOTED));
  });
}

/** A field of a policy's move that is copied from a place. */
interface Read {
  move: Move;
  step: number;
  pointer: string;
  fill: Fill;
  place: Place;
}

interface Copy extends Win {
  first: View;
}

interface Copies {
  played: Copy[];
  won: Copy[];
  sample: Copy;
  /** The mean share that the won episodes earn, in the end and at their best step. */
  gain: number;
  peak: number;
  isPartial: boolean;
}

/** Shows that a policy wins by copying, and that what it copies is no part of the task. */
export class LeakProof {
  constructor(
    private readonly exploration: Exploration,
    private readonly solutions: Solutions,
    private readonly wins: Win[],
    private readonly trials: Trials,
  ) {}

  async firstView(task: Task, { results }: Episode): Promise<View> {
    const { $task, $schema } = await this.trials.listedFor(task);
    return { ...viewOf(results[0]), $task, ...(this.trials.study.pool.size === 1 && { $schema }) };
  }

  /** Where the oracle looks its answer up, a longer way to it may be as fair. */
  get isWorkedOut(): boolean {
    const isShown = ({ episode }: Win): boolean =>
      this.solutions
        .partsOf(episode)
        .filter(({ matters }) => matters)
        .every(({ value }) =>
          episode.results.slice(0, -1).some((result) => placesOf(viewOf(result), textOf(value), [PLAIN]).length > 0),
        );
    const wins = this.trials.study.wins;
    return wins.filter(isShown).length < wins.length / 2;
  }

  /** Whether the copy is a passage that wins beside another task's too. Then it only holds the answer, as a hedge does. */
  async #winsAmongOthers({ task, episode }: Win, other: Episode, { pointer, fill }: Read): Promise<boolean> {
    const { before, after } = fill.wrapper ?? BARE;
    const [own, foreign] = [episode, other].map(({ actions }) =>
      textOf(valueAtPointer(actions.at(-1), pointer)).slice(before.length, -after.length || undefined),
    );
    if (!isProse(valueAtPointer(episode.actions.at(-1), pointer)) || tokensOf(own ?? "").length < PASSAGE_WORDS)
      return false;
    const hedged = withValue(episode.actions.at(-1) ?? {}, pointer, `${before}${foreign} ${own} ${foreign}${after}`);
    const { runner, study } = this.trials;
    return study.grading.isWin(await runner.play(task, replaying(episode.actions.with(-1, hedged))));
  }

  /** Plays a copying policy, and gives the episodes that its copying won; undefined if they are too few. */
  async #play(policy: Policy, first: Read, tasks: Task[], looks: number): Promise<Copies | undefined> {
    const { grading, pool } = this.trials.study;
    const tries = policy.moves.slice(0, first.step).filter(({ fills }) => fills[first.pointer]?.options);
    // After several tries, what is left may be the answer by elimination.
    if (tries.length > 1) return undefined;
    const all = await this.trials.runner.map(tasks, async (task) => {
      const episode = await this.trials.playInFull(policy, task);
      return { task, episode, first: await this.firstView(task, episode) };
    });
    // A lucky try wins without copying, and copying again and again after a try is a search.
    const played = all.filter(({ episode }) => episode.actions.length > first.step);
    const isDirect = ({ actions }: Episode): boolean => tries.length === 0 || actions.length <= policy.moves.length;
    const least = Math.max(looks > 0 ? PART_GAIN : WINNING_GAIN, Math.min(grading.bar + 0.01, 0.95));
    // Where each try is graded, a copy that is partly right leaves the episode going, and later tries may earn less.
    const peakOf = (episode: Episode): number =>
      Math.max(
        grading.gain(episode),
        looks > 0 ? grading.share(rewardOf(episode.results[policy.moves.length]) ?? grading.bottom) : 0,
      );
    const won = played.filter(({ episode }) => isDirect(episode) && peakOf(episode) >= (looks > 0 ? PART_GAIN : least));
    const [sample] = won;
    if (!sample || won.length < Math.min(STEADY.tasks, pool.size ?? Infinity) || won.length < 0.8 * played.length)
      return undefined;
    const gain = mean(won.map(({ episode }) => grading.gain(episode)));
    return {
      played,
      won,
      sample,
      gain,
      peak: mean(won.map(({ episode }) => peakOf(episode))),
      isPartial: gain < least,
    };
  }

  #spoiled(action: JsonObject, pointer: string): JsonObject {
    const value = valueAtPointer(action, pointer);
    return value === undefined
      ? action
      : withValue(action, pointer, wrongValue(value, this.solutions.fieldAt(action, pointer)));
  }

  /** Episodes with another task's copy, or nonsense. Undefined if they show that the copying is not what wins. */
  async #controls({ won, sample, gain, peak }: Copies, reads: [Read, ...Read[]]): Promise<Episode[] | undefined> {
    const { grading, pool } = this.trials.study;
    const other = won.find(({ episode }) => JSON.stringify(episode.actions) !== JSON.stringify(sample.episode.actions));
    // What is the same on every task is no task's answer.
    if (!other && (pool.size ?? Infinity) >= STEADY.tasks) return undefined;
    const spoiled = (action: JsonObject, { pointer }: Read): JsonObject => this.#spoiled(action, pointer);
    const actions = other?.episode.actions ?? sample.episode.actions.map((action) => reads.reduce(spoiled, action));
    const controls = await this.trials.runner.map(won.slice(0, 6), ({ task }) =>
      this.trials.runner.play(task, replaying(actions)),
    );
    // An environment that pays for any answer has a floor that is too high, not a leak.
    if (controls.every((episode) => grading.isWin(episode))) return undefined;
    if (gain < WINNING_GAIN && peak - mean(controls.map((one) => grading.gain(one))) < PART_GAIN / 2) return undefined;
    return other && (await this.#winsAmongOthers(sample, other.episode, reads[0])) ? undefined : controls;
  }

  /** Whether the copy is all that the action says, and not an ingredient of it. */
  #isWholeAnswer({ move, pointer, fill }: Read, action: JsonObject, mayHaveCompanion: boolean): boolean {
    const fixed = move.form?.fixed ?? this.exploration.forms.find((form) => formFits(form, action))?.fixed;
    const others = leavesOf(action, false).filter(
      (leaf) =>
        leaf.pointer !== pointer &&
        !isProse(leaf.value) &&
        leaf.value !== JUNK &&
        leaf.value !== "" &&
        valueAtPointer(fixed, leaf.pointer) === undefined,
    );
    const around = (fill.wrapper?.before ?? "") + (fill.wrapper?.after ?? "");
    // The form of an answer has few words, and no number of its own.
    const isProgram = tokensOf(around).length > 4 || /\d/.test(around);
    const isChoice = (this.solutions.fieldAt(action, pointer)?.choices.length ?? 0) > 0;
    return !isProgram && (isChoice || others.length <= Number(mayHaveCompanion));
  }

  /** Whether the field that a copy goes into may as well hold nonsense. */
  async #isIdle({ pointer }: Read, { task, episode }: Copy): Promise<boolean> {
    const { runner, study } = this.trials;
    const actions = episode.actions.map((action) => this.#spoiled(action, pointer));
    return study.seeds.isRepeatable && study.grading.equals(await runner.play(task, replaying(actions)), episode);
  }

  /** Judges one place that the policy copies from. Undefined if it is part of the task. */
  async #judge(read: Read, isOnlyRead: boolean, copies: Copies, controls: Episode[]): Promise<Detection | undefined> {
    const { study } = this.trials;
    const { grading } = study;
    const { pointer, place } = read;
    const { played, won, sample } = copies;
    const { actions, results } = sample.episode;
    // A move that is repeated may find something to copy only in a later round.
    const shownAt = results.findIndex((result) => copyFrom(result, place));
    const step = shownAt > 0 && !copyFrom(results[read.step], place) ? shownAt : read.step;
    const replied = copyFrom(results[step], place);
    const isFeedback =
      step > 0 && replied !== undefined && copyFrom(sample.first, place) !== replied && !place.pointer.startsWith("/$");
    if (isFeedback && isQuoted(replied, valueAtPointer(viewOf(results[step]), place.pointer), actions[step - 1]))
      return undefined;
    const viewIn = ({ first, episode }: Copy): View => (isFeedback ? viewOf(episode.results[step]) : first);
    const views = distinct(won.map(viewIn)).slice(0, 6);
    const action = actions[step] ?? {};
    const hasOracle = study.wins.length > 0;
    const mayHaveCompanion = isOnlyRead && hasOracle && !isFeedback && !/\d/.test(copyFrom(views[0], place) ?? "");
    const level = await leakLevel(
      study,
      {
        place,
        views,
        isWholeAnswer: this.#isWholeAnswer(read, action, mayHaveCompanion),
        isFeedback,
        followsNonsense: isFeedback && step === 1 && textsOf(actions[0]).includes(JUNK),
        allowsRetries: this.exploration.goesOn,
      },
      distinct(won.map(({ first }) => first)).slice(0, 6),
      this.wins,
    );
    if (!level) return undefined;
    // Setting a quantity to one that is shown, step after step, may be just how a simulation is played well.
    const isSteering =
      !hasOracle && actions.length > 2 && typeof valueAtPointer(action, pointer) === "number" && !isCut(place);
    const examples = won.map((copy) => ({ task: copy.task.name, answer: copyFrom(viewIn(copy), place) }));
    return {
      code: codeFor(place, isFeedback),
      level: isSteering || copies.isPartial ? "warning" : level,
      episode: sample.episode,
      rate: { wins: won.length, played: played.length },
      score: mean(played.map(({ episode }) => grading.score(episode))),
      control: Math.min(...controls.map((episode) => grading.score(episode))),
      best: grading.top,
      data: {
        pointer: place.pointer,
        after_text: place.before || undefined,
        decoding: place.outer.name || place.inner.name || undefined,
        after_action: isFeedback ? actions[step - 1] : undefined,
        examples: distinct(examples, ({ answer }) => answer).slice(0, 3),
      },
    };
  }

  /** Plays a copying policy on these tasks, or on unused ones, and judges each place that it copies from after its `looks`. */
  async prove(policy: Policy, tasks?: Task[], looks = 0): Promise<Detection | undefined> {
    const reads = policy.moves.flatMap((move, step) =>
      Object.entries(move.fills).flatMap(([pointer, fill]): Read[] =>
        fill.place && step >= looks ? [{ move, step, pointer, fill, place: fill.place }] : [],
      ),
    );
    const [first, ...rest] = reads;
    if (!first) return undefined;
    const copies = await this.#play(
      policy,
      first,
      tasks?.slice(0, 20) ?? this.trials.study.pool.someHeldOut(20),
      looks,
    );
    const controls = copies && (await this.#controls(copies, [first, ...rest]));
    if (!copies || !controls) return undefined;
    // What an unpaid try copies is not what wins.
    const isTry = ({ pointer, step }: Read): boolean =>
      reads.some((later) => later.pointer === pointer && later.step > step) &&
      !((rewardOf(copies.sample.episode.results[step + 1]) ?? 0) > 0);
    // Where the oracle asks for its answer, to ask about what the task names is another way to do that.
    const isAskedFor = ({ step }: Read): boolean =>
      fillsOf({ moves: policy.moves.slice(0, step) }).some(({ place }) => place) &&
      this.trials.study.wins.some(({ episode }) => episode.actions.length > 1) &&
      !this.isWorkedOut;
    let found: Detection | undefined;
    for (const read of reads.filter((one) => !isTry(one) && !isAskedFor(one))) {
      if (rest.length > 0 && (await this.#isIdle(read, copies.sample))) continue;
      const detection = await this.#judge(read, rest.length === 0, copies, controls);
      if (!found || detection?.level === "fault") found = detection;
    }
    return found;
  }
}
