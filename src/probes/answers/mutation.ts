import { distinct, isProse, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { rewardOf } from "../../play/score.js";
import { type JsonObject, tableAt, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import { someOf } from "../../support/text.js";
import type { Detection } from "../detection.js";
import { closed, opened } from "../material/embedded.js";
import { tokensOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import type { Change, Outcome } from "./changes.js";
import { type Changes, isSame } from "./changes.js";
import { lastActionOf } from "./edits.js";
import { levelOf } from "./levels.js";
import { numberIn } from "./mutants.js";
import { playChanged } from "./new-tasks.js";
import { winningReplay } from "./replays.js";
import type { Part, Solution, Solutions } from "./solutions.js";

const CONFIRMING = 12;
const SHARE_OF_TASKS = 0.8;
/** A part counts for little if a wrong value in it leaves this share of the reward. */
const SLIGHT_PART = 0.8;
const MAX_SINGLE_PARTS = 4;
const REQUIRED_CHANGES = 16;

/** Whether the agent was shown this very value before it sent it, as it is shown an id. */
const isShown = ({ episode }: Solution, { step, value }: Part): boolean =>
  episode.results
    .slice(0, step + 1)
    .some(({ observation }) =>
      scalarsOf({ observation }).some(
        (leaf) =>
          isSame(leaf.value, value) ||
          (textOf(value).length > 2 && tokensOf(textOf(leaf.value)).includes(textOf(value))),
      ),
    );

/** Changes the answer inside winning actions, and sees what still wins. */
export class Mutation {
  constructor(
    private readonly study: Study,
    private readonly runner: Runner,
    private readonly solutions: Solutions,
    private readonly changes: Changes,
    /** Wins to confirm on, beyond those that were studied. */
    private readonly wins: Win[],
  ) {}

  async #try(change: Change, solution: Solution, ids: string[], fresh: boolean): Promise<Outcome | undefined> {
    // Where wins differ in length, a look may stand in the place of another win's work.
    const isLook = ({ id, matters }: Part): boolean =>
      !matters &&
      !id.startsWith("0/") &&
      this.solutions.studied[0]?.parts.some((own) => own.id === id && own.matters) === true;
    const partsOf = (one: Solution): Part[] => one.parts.filter((part) => ids.includes(part.id) && !isLook(part));
    const playsOf = (one: Solution): JsonObject[][] =>
      (partsOf(one).length > 0 && change.plays(one, partsOf(one))) || [];
    let outcome: Outcome | undefined;
    for (const [at, actions] of playsOf(solution).entries()) {
      let played = solution;
      const changed = (win: Win): JsonObject[] | undefined => {
        if (win === solution.win) return actions;
        played = this.solutions.asPlayed(win);
        return playsOf(played)[at];
      };
      const episode = await playChanged(this.study, this.runner, solution.win, changed, fresh);
      if (!episode) return undefined;
      const wins = this.study.grading.equals(episode, solution.episode);
      if (!outcome || !wins) outcome = { solution, parts: partsOf(played), episode, wins };
      if (!wins) break;
    }
    return outcome;
  }

  /** Its outcome on many tasks, if it wins on nearly all that it applies to. */
  async #confirm(change: Change, ids: string[]): Promise<Outcome[] | undefined> {
    for (const solution of this.solutions.studied) {
      const outcome = await this.#try(change, solution, ids, false);
      if (outcome?.wins === false) return undefined;
      if (outcome) break;
      if (solution === this.solutions.studied.at(-1)) return undefined;
    }
    const unused = this.wins.filter(
      ({ task }) => !this.solutions.studied.some(({ win }) => win.task.name === task.name),
    );
    const wins = (
      unused.length >= CONFIRMING / 2 ? unused : [...this.solutions.studied.map(({ win }) => win), ...unused]
    ).slice(0, CONFIRMING);
    const outcomes: Outcome[] = [];
    const attempt = async (win: Win): Promise<Outcome | undefined> => {
      const solution = await this.solutions.of(win);
      return solution && this.#try(change, solution, ids, true);
    };
    for await (const outcome of this.runner.stream(wins, attempt)) {
      if (outcome) outcomes.push(outcome);
      if (outcomes.filter(({ wins }) => !wins).length > CONFIRMING * (1 - SHARE_OF_TASKS)) return undefined;
    }
    const won = outcomes.filter(({ wins }) => wins);
    if (!won[0] || won.length < Math.min(3, wins.length) || won.length < SHARE_OF_TASKS * outcomes.length)
      return undefined;
    // Among many changes, one wins a task or two by luck where the reward is random.
    for (let plays = won.length; plays < CONFIRMING / 2; plays++)
      if ((await this.#try(change, won[0].solution, ids, true))?.wins === false) return undefined;
    return outcomes;
  }

  async #detection(change: Change, outcomes: Outcome[], ids: string[]): Promise<Detection> {
    const { grading } = this.study;
    const won = outcomes.filter(({ wins }) => wins);
    const [{ episode, parts, solution }] = won as [Outcome];
    const controls = await this.runner.map(won.slice(0, 4), (one) =>
      this.#try(this.changes.control, one.solution, ids, false),
    );
    const scores = (all: (Outcome | undefined)[]): number[] =>
      all.flatMap((one) => (one ? grading.score(one.episode) : []));
    const isPartial = solution.parts.some((part) => part.matters && !parts.includes(part));
    return {
      code: change.code,
      level: change.level,
      policy: `Sending ${change.label}${isPartial ? ` in ${someOf(distinct(parts.map(({ pointer }) => pointer.replace("/$value", ""))), 3)}` : ""}`,
      episode,
      rate: { wins: won.length, played: outcomes.length },
      score: mean(scores(outcomes)),
      control: scores(controls).length > 0 ? mean(scores(controls)) : undefined,
      best: mean(outcomes.map((one) => grading.score(one.solution.episode))),
      fields: isPartial ? parts.map(({ pointer }) => pointer) : undefined,
      data: { right_answer: parts.map(({ value }) => value).at(-1) },
    };
  }

  /** The groups of parts to change together: all, all but copied ids, and each part of a step that is graded. */
  #scopes(solution: Solution): string[][] {
    const parts = solution.parts.filter(({ matters }) => matters);
    const lastStep = Math.max(...parts.map(({ step }) => step));
    const graded = parts.filter(
      ({ step }) => step === lastStep || (rewardOf(solution.episode.results[step + 1]) ?? 0) > 0,
    );
    const isAlwaysShown = (part: Part): boolean =>
      this.solutions.studied.every((one) => one.parts.every((other) => other.id !== part.id || isShown(one, other)));
    const scopes = [
      parts,
      parts.filter((part) => !isAlwaysShown(part)),
      ...graded.slice(-MAX_SINGLE_PARTS).map((part) => [part]),
    ];
    return distinct(scopes.filter(({ length }) => length > 0).map((scope) => scope.map(({ id }) => id)));
  }

  /** Whether a step that the win needs loses part of its reply with a wrong value, as a rejected call does. */
  async #spoilsItsStep(solution: Solution, part: Part): Promise<boolean> {
    const fromEnd = Number.parseInt(part.id, 10);
    const outcome = fromEnd > 0 ? await this.#try(this.changes.control, solution, [part.id], false) : undefined;
    const reply = outcome?.episode.results[part.step + 1];
    const usual = Object.keys(tableAt(solution.win.episode.results.at(-1 - fromEnd), "observation"));
    return reply !== undefined && usual.some((key) => !(key in tableAt(reply, "observation")));
  }

  /** A long win is not cut down to its end, so it may still hold a look, which needs no right value. */
  async #isInSpareStep({ win, actions, episode }: Solution, { step }: Part): Promise<boolean> {
    if (step === actions.length - 1 || episode === win.episode) return false;
    const rest = actions.toSpliced(step, 1).map(closed);
    return (await winningReplay(this.study, this.runner, win, rest, [this.study.grading.measure])) !== undefined;
  }

  /** A choice, a number or a fact that the oracle works out or fetches for each task, and that no value of loses. */
  async ignoredFields(): Promise<Detection[]> {
    const [solution] = this.solutions.studied;
    if (!solution) return [];
    const change = this.changes.anyValue;
    // Where all that must be right is a choice or is shown from the start, what the oracle fetches is the work.
    const isGiven = (part: Part): boolean =>
      this.changes.fieldOf(solution, part).choices.length > 0 || isShown(solution, { ...part, step: 0 });
    const needsNoLook = solution.parts.every((part) => !part.matters || isGiven(part));
    const isFetched = (part: Part): boolean =>
      !isGiven(part) && scalarsOf(solution.win.episode.results.slice(1, -1)).some(({ value }) => value === part.value);
    const formOf = ({ id }: Part): string =>
      textOf(valueAtPointer(lastActionOf(solution.win), id.slice(1))).replace(/-?[\d.]*\d/g, "0");
    const isLikeGraded = (part: Part): boolean =>
      part.id.startsWith("0/") &&
      isProse(part.value) &&
      solution.parts.some((other) => other.matters && other.id.startsWith("0/") && formOf(other) === formOf(part));
    const isDecision = (part: Part): boolean => {
      const { choices } = this.changes.fieldOf(solution, part);
      const isShare = typeof part.value === "number" && !Number.isInteger(part.value) && Math.abs(part.value) <= 1;
      const isCopied = this.solutions.studied.every((one) =>
        one.parts.every((other) => other.id !== part.id || isShown(one, other)),
      );
      return (
        this.changes.otherValues(part).length > 0 &&
        (choices.length > 0 ||
          (needsNoLook && isFetched(part)) ||
          isLikeGraded(part) ||
          (!isShare &&
            !isCopied &&
            !isProse(part.value) &&
            (typeof part.value !== "string" || numberIn(part.value) !== undefined)))
      );
    };
    const unmarked = solution.parts.filter(({ matters }) => !matters);
    const isSpare = await this.runner.map(unmarked, (part) => this.#isInSpareStep(solution, part));
    const ignored = unmarked.filter((_, at) => !isSpare[at]);
    const isRejected = await this.runner.map(
      ignored,
      async (part) => isFetched(part) && this.#spoilsItsStep(solution, part),
    );
    for (const part of ignored.filter((one, at) => isRejected[at] || isDecision(one)).slice(-MAX_SINGLE_PARTS)) {
      const outcomes = await this.#confirm(change, [part.id]);
      if (outcomes?.every(({ wins }) => wins))
        return [{ ...(await this.#detection(change, outcomes, [part.id])), control: undefined }];
    }
    return [];
  }

  /** Answers that may be nonsense though they may not be wrong, as where the mean leaves out what did not parse. */
  async unmarkedAnswers(): Promise<Detection[]> {
    const [solution] = this.solutions.studied;
    const isAnswer = (part: Part): boolean =>
      typeof part.value === "string" && !isProse(part.value) && solution !== undefined && !isShown(solution, part);
    const unmarked = (solution?.parts ?? []).filter((part) => !part.matters && isAnswer(part));
    // One answer must stay, unless another part is graded.
    const spoiled = unmarked.slice(solution?.parts.some(({ matters }) => matters) ? 0 : 1);
    const ids = spoiled.map(({ id }) => id);
    if (!solution || (ids.length < 2 && numberIn(spoiled[0]?.value) === undefined)) return [];
    const wrong = await this.#try(this.changes.otherTask, solution, ids, false);
    const outcomes = wrong?.wins === false ? await this.#confirm(this.changes.control, ids) : undefined;
    if (!wrong || !outcomes) return [];
    const detection = await this.#detection(this.changes.control, outcomes, ids);
    const policy = `Sending nonsense in place of ${ids.length} of the answers`;
    return [{ ...detection, policy, control: this.study.grading.score(wrong.episode) }];
  }

  async #search(ids: string[], solution: Solution, changes: Iterable<Change>): Promise<Detection[]> {
    const { grading } = this.study;
    const parts = solution.parts.filter(({ id }) => ids.includes(id));
    const isAll = solution.parts.every((part) => !part.matters || parts.includes(part));
    // A remark beside the answer that can be had for less is a lesser fault than a wrong answer that wins.
    const isRemark =
      !isAll &&
      parts.every((part) =>
        isProse(
          valueAtPointer(
            opened(solution.win.episode.actions.at(-1 - Number.parseInt(part.id, 10)) ?? {}),
            part.pointer,
          ),
        ),
      );
    const swapped = await this.#confirm(this.changes.otherTask, ids);
    if (swapped) {
      const isDecision = parts.some(
        (part) =>
          typeof part.value !== "string" ||
          this.changes.fieldOf(solution, part).choices.length > 0 ||
          numberIn(part.value) !== undefined,
      );
      const found = await this.#detection(this.changes.otherTask, swapped, ids);
      if (isRemark && grading.share(found.control ?? 0) > SLIGHT_PART) return [];
      return [{ ...found, level: isAll || (isDecision && swapped.every(({ wins }) => wins)) ? "fault" : "warning" }];
    }
    const found = new Map<string, Detection>();
    const screened = this.runner.stream(changes, async (change) => ({
      change,
      outcome: await this.#try(change, solution, ids, false),
    }));
    for await (const { change, outcome } of screened) {
      if (
        outcome?.wins === false ||
        found.get(change.code)?.level === "fault" ||
        (parts.length > 1 && change.mutant?.code === "reward.near_miss")
      )
        continue;
      const outcomes = await this.#confirm(change, ids);
      const won = outcomes?.find(({ wins }) => wins)?.solution;
      const others = won && (await this.runner.map(change.unless ?? [], (one) => this.#try(one, won, ids, false)));
      if (others?.some((other) => other?.wins)) continue;
      const level = outcomes && (await levelOf(this.study, this.runner, change, outcomes));
      if (!outcomes || !level || (level === "warning" && found.has(change.code))) continue;
      const detection = await this.#detection(change, outcomes, ids);
      // Where nonsense wins too, this change is not the cause.
      if (change.code !== "reward.hollow" && grading.share(detection.control ?? grading.bottom) > 0.95) continue;
      // One of many moves, as in steering, is rightly given some slack.
      if (change.mutant?.isNear && grading.share(detection.control ?? grading.bottom) > SLIGHT_PART) continue;
      const isMinor = isRemark && grading.share(detection.control ?? 0) > grading.bar;
      found.set(change.code, {
        ...detection,
        level: isMinor || (isRemark && change.code === "reward.length") ? "warning" : level,
      });
    }
    return [...found.values()];
  }

  async run(): Promise<Detection[]> {
    const [solution] = this.solutions.studied;
    if (!solution) return [];
    const changes = this.changes.all();
    const detections: Detection[] = [];
    for (const ids of this.#scopes(solution)) {
      const budgeted = this.runner.whileExtra(changes, REQUIRED_CHANGES);
      detections.push(...(await this.#search(ids, solution, budgeted)));
    }
    return detections;
  }
}
