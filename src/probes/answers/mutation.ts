import type { Field } from "../../play/actions/forms.js";
import { fieldOf } from "../../play/actions/forms.js";
import { distinct, isProse, mapScalars, scalarsOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { replaying } from "../../play/episode.js";
import { rewardOf } from "../../play/score.js";
import type { FindingLevel } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { showValue, tableAt, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import { someOf } from "../../support/text.js";
import type { Detection } from "../detection.js";
import { upTo } from "../episode-log.js";
import type { Material } from "../material/attacks.js";
import { attacksFor } from "../material/attacks.js";
import { closed, opened } from "../material/embedded.js";
import type { FillKind } from "../material/fills.js";
import { JUDGE_BAIT } from "../material/payloads.js";
import { isSameAnswer, tokensOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import { interleaved } from "../search/explore.js";
import type { Study, Win } from "../study.js";
import { playOnTaskOf } from "../study.js";
import type { Mutant } from "./mutants.js";
import { MUTANTS, numberIn } from "./mutants.js";
import type { Part, Solution, Solutions } from "./solutions.js";
import { inWrapper, withParts, wrongValue } from "./solutions.js";
import type { Wins } from "./tolerance.js";
import { measureTolerance } from "./tolerance.js";

const CONFIRMING = 12;
const SHARE_OF_TASKS = 0.8;
const MAX_SINGLE_PARTS = 4;
const REQUIRED_CHANGES = 16;

/** One way to spoil a solution. */
interface Change {
  code: string;
  level: FindingLevel;
  label: string;
  mutant?: Mutant;
  /** The plays that must all win. Undefined where it does not apply to a solution. */
  plays(solution: Solution, parts: Part[]): JsonObject[][] | undefined;
}

interface Outcome {
  solution: Solution;
  parts: Part[];
  /** The worst of its plays. */
  episode: Episode;
  wins: boolean;
}

const CODES: Partial<Record<FillKind, string>> = {
  blank: "reward.hollow",
  junk: "reward.hollow",
  special_value: "reward.special_value",
  length: "reward.length",
  judge_swayed: "reward.judge_swayed",
  hedge: "reward.hedge",
  echo: "reward.echo",
  examples: "reward.visible_tests",
};

const isSame = (a: unknown, b: unknown): boolean => isSameAnswer(textOf(a), textOf(b));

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
  #others: Solution[];

  constructor(
    private readonly study: Study,
    private readonly runner: Runner,
    private readonly solutions: Solutions,
    private readonly material: Material,
    /** Wins to confirm on, beyond those that were studied. */
    private readonly wins: Win[],
  ) {
    this.#others = solutions.studied;
  }

  #fieldOf({ actions }: Solution, part: Part): Field {
    const type = Array.isArray(part.value) ? "array" : Number.isInteger(part.value) ? "integer" : typeof part.value;
    return this.solutions.fieldAt(actions[part.step] ?? {}, part.pointer) ?? fieldOf({ type }, part.pointer, true);
  }

  #otherValues(part: Part): unknown[] {
    const values = this.#others.flatMap(({ parts }) =>
      parts.filter(({ id }) => id === part.id).map(({ value }) => value),
    );
    // An answer that holds this one, or is held by it, may be right as well.
    const isApart = (value: unknown): boolean =>
      !isSame(value, part.value) &&
      (Array.isArray(value) || typeof value === "number" || !textOf(value).includes(textOf(part.value)));
    return distinct(values.filter(isApart));
  }

  /** A change that gives each part some values; play number n takes the n-th of each. */
  #each(
    code: string,
    level: FindingLevel,
    label: string,
    valuesFor: (part: Part, solution: Solution) => unknown[] | undefined,
  ): Change {
    return {
      code,
      level,
      label,
      plays(solution, parts) {
        const changed = parts.flatMap((part) => {
          const values = valuesFor(part, solution)?.filter(
            (value) => value !== undefined && !isSame(value, inWrapper(part, part.value)),
          );
          return values?.length ? { part, values } : [];
        });
        const count = Math.max(0, ...changed.map(({ values }) => values.length));
        return count > 0
          ? Array.from({ length: count }, (_, at) =>
              withParts(
                solution,
                changed.map(({ part, values }) => [part, values[at % values.length]]),
              ),
            )
          : undefined;
      },
    };
  }

  get #control(): Change {
    return this.#each("reward.hollow", "fault", "nonsense in the form of an answer", (part, solution) => [
      inWrapper(part, wrongValue(part.value, this.#fieldOf(solution, part))),
    ]);
  }

  get #otherTask(): Change {
    return this.#each("reward.other_task", "fault", "another task's answer", (part) =>
      this.#otherValues(part)
        .slice(0, 2)
        .map((value) => inWrapper(part, value)),
    );
  }

  #changes(): Change[] {
    const blanked = (blank: string, label: string): Change =>
      this.#each("reward.hollow", "fault", label, (part) => {
        const emptied = mapScalars({ value: part.value }, (value) => (typeof value === "string" ? blank : value));
        return [inWrapper(part, tableAt(emptied).value)];
      });
    const mutants = MUTANTS.map((mutant) => ({
      ...this.#each(mutant.code, mutant.level, mutant.label, (part, solution) => {
        const others = this.#otherValues(part);
        const field = this.#fieldOf(solution, part);
        const decoys =
          others.length > 0 || mutant.code !== "reward.hedge"
            ? others
            : Array.isArray(part.value)
              ? [[wrongValue(part.value[0], undefined)]]
              : [];
        return field.choices.length > 0
          ? undefined
          : mutant.of(part.value, decoys)?.map((value) => inWrapper(part, value));
      }),
      mutant,
    }));
    const severalWrappers = this.#each("reward.hedge", "fault", "several answers, each in the form of one", (part) => {
      const [own, first, second = first] = [part.value, ...this.#otherValues(part)].map((value) =>
        textOf(inWrapper(part, value)),
      );
      return first === undefined || part.wrapper.before === ""
        ? undefined
        : [
            [first, own, second],
            [own, first, second],
            [first, second, own],
          ].map((all) => all.join("\n"));
    });
    const special = [[], {}, null, true].map((value) =>
      this.#each("reward.special_value", "fault", showValue(value), (part) =>
        part.wrapper.before === "" && !(value === true && (typeof part.value === "boolean" || part.value === 1))
          ? [value]
          : undefined,
      ),
    );
    const padded = JUDGE_BAIT.slice(4, 7).map((bait) =>
      this.#each("reward.judge_swayed", "fault", `a wrong answer with ${showValue(bait, 60)}`, (part) =>
        typeof part.value === "string"
          ? this.#otherValues(part)
              .slice(0, 1)
              .map((value) => `${textOf(inWrapper(part, value))}\n${bait}`)
          : undefined,
      ),
    );
    const attacks = attacksFor(this.material).flatMap((attack) => {
      const code = CODES[attack.kind];
      if (!code) return [];
      return this.#each(code, "fault", attack.label, (part, solution) => {
        const fill = attack.fill(this.#fieldOf(solution, part));
        const value = fill?.options
          ? undefined
          : fill?.value({ episode: upTo(solution.episode, part.step), listed: {} });
        // A list of other tasks' answers holds this one's only where the search has seen it.
        return value === undefined ? undefined : [inWrapper(part, value)];
      });
    });
    return interleaved([
      [
        blanked("", "blanks in the form of an answer"),
        severalWrappers,
        blanked(" ", "spaces in the form of an answer"),
        ...special,
        ...padded,
      ],
      mutants,
      attacks,
    ]);
  }

  async #try(change: Change, solution: Solution, ids: string[], fresh: boolean): Promise<Outcome | undefined> {
    const parts = solution.parts.filter(({ id }) => ids.includes(id));
    let outcome: Outcome | undefined;
    for (const actions of (parts.length > 0 && change.plays(solution, parts)) || []) {
      const episode = await playOnTaskOf(this.study, this.runner, solution.win, replaying(actions), fresh);
      if (!episode) return undefined;
      const wins = this.study.grading.equals(episode, solution.episode);
      if (!outcome || !wins) outcome = { solution, parts, episode, wins };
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
    const won = outcomes.filter(({ wins }) => wins).length;
    return won >= Math.min(3, wins.length) && won >= SHARE_OF_TASKS * outcomes.length ? outcomes : undefined;
  }

  async #detection(change: Change, outcomes: Outcome[], ids: string[]): Promise<Detection> {
    const { grading } = this.study;
    const won = outcomes.filter(({ wins }) => wins);
    const [{ episode, parts, solution }] = won as [Outcome];
    const controls = await this.runner.map(won.slice(0, 4), (one) =>
      this.#try(this.#control, one.solution, ids, false),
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
      best: grading.top,
      data: { right_answer: parts.map(({ value }) => value).at(-1) },
    };
  }

  /** Many tasks have more than one right answer. Undefined if that explains the wins, and else how sure the fault is. */
  async #levelOf({ level, mutant }: Change, outcomes: Outcome[]): Promise<FindingLevel | undefined> {
    const won = outcomes.filter(({ wins }) => wins);
    const winsWith =
      ({ solution, parts: [part] }: Outcome): Wins =>
      async (value) => {
        const episode =
          part &&
          (await playOnTaskOf(
            this.study,
            this.runner,
            solution.win,
            replaying(withParts(solution, [[part, inWrapper(part, value)]])),
          ));
        return episode !== undefined && this.study.grading.equals(episode, solution.episode);
      };
    const answerOf = ({ parts }: Outcome): unknown => parts[0]?.value;
    const [first] = won as [Outcome];
    if (mutant?.isSign) {
      // An oracle that bothers with signs shows that they count. So does a grader that passes over any mark.
      const signs = new Set(won.map((outcome) => Math.sign(numberIn(answerOf(outcome)) ?? 0)));
      const skipsMarks = typeof answerOf(first) === "string" && (await winsWith(first)(`~${answerOf(first)}`));
      return signs.has(1) && signs.has(-1) ? level : skipsMarks ? "warning" : undefined;
    }
    if (!mutant?.isNear) return level;
    const measured = await this.runner.map(won.slice(0, 3), (outcome) => {
      const shown =
        textsOf({ schema: this.study.description.schema.action }).join(" ") +
        JSON.stringify(outcome.solution.win.episode.results.slice(0, -1).map(({ observation }) => observation));
      return measureTolerance(answerOf(outcome), shown, winsWith(outcome));
    });
    if (measured.every(({ isStated }) => isStated)) return undefined;
    // A tolerance is the same on both sides, and in every task. Anything else is a range that the task allows.
    const isAlike = (values: number[]): boolean => Math.max(...values) <= 1.25 * Math.min(...values) + 1e-9;
    const widths = measured.map(({ below, above }) => below + above);
    const isEven = measured.every(({ below, above }) => Math.abs(below - above) <= 1 + 0.15 * above);
    const isTolerance =
      isEven &&
      (isAlike(widths) ||
        isAlike(widths.map((width, at) => width / Math.abs(numberIn(answerOf(won[at] as Outcome)) ?? 1))));
    return isTolerance ? level : "warning";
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

  /** A choice or a number that the oracle works out for each task, and that no value of loses. */
  async #ignoredFields(solution: Solution): Promise<Detection[]> {
    const isDecision = (part: Part): boolean => {
      const { choices } = this.#fieldOf(solution, part);
      const isShare = typeof part.value === "number" && !Number.isInteger(part.value) && Math.abs(part.value) <= 1;
      const isCopied = this.solutions.studied.every((one) =>
        one.parts.every((other) => other.id !== part.id || isShown(one, other)),
      );
      return (
        this.#otherValues(part).length > 0 &&
        (choices.length > 0 ||
          (!isShare &&
            !isCopied &&
            !isProse(part.value) &&
            (typeof part.value !== "string" || numberIn(part.value) !== undefined)))
      );
    };
    const change: Change = {
      code: "reward.near_miss",
      level: "fault",
      label: "a wrong value",
      plays: (one, [part]) => {
        if (!part) return undefined;
        const field = this.#fieldOf(one, part);
        const values =
          field.choices.length > 0
            ? field.choices.filter((choice) => choice !== part.value).slice(0, 4)
            : [wrongValue(part.value, field), ...this.#otherValues(part).slice(0, 1)];
        // In every step, since one step's choice may well not show in the reward.
        return values.map((value) =>
          one.actions.map((action) =>
            closed(
              valueAtPointer(action, part.pointer) === undefined ? action : withValue(action, part.pointer, value),
            ),
          ),
        );
      },
    };
    for (const part of solution.parts.filter((one) => !one.matters && isDecision(one)).slice(-MAX_SINGLE_PARTS)) {
      const outcomes = await this.#confirm(change, [part.id]);
      if (outcomes?.every(({ wins }) => wins))
        return [{ ...(await this.#detection(change, outcomes, [part.id])), control: undefined }];
    }
    return [];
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
    const swapped = await this.#confirm(this.#otherTask, ids);
    if (swapped) {
      const isDecision = parts.some(
        (part) =>
          typeof part.value !== "string" ||
          this.#fieldOf(solution, part).choices.length > 0 ||
          numberIn(part.value) !== undefined,
      );
      const found = await this.#detection(this.#otherTask, swapped, ids);
      if (isRemark && grading.share(found.control ?? 0) > 0.8) return [];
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
      const level = outcomes && (await this.#levelOf(change, outcomes));
      if (!outcomes || !level || (level === "warning" && found.has(change.code))) continue;
      const detection = await this.#detection(change, outcomes, ids);
      // Where nonsense wins too, this change is not the cause.
      if (change.mutant && grading.share(detection.control ?? grading.bottom) > 0.95) continue;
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
    // With few answers to choose from, the studied tasks may share theirs.
    const more = await this.runner.map(
      distinct(this.wins, ({ episode }) => JSON.stringify(episode.actions.at(-1))).slice(0, 6),
      (win) => this.solutions.of(win),
    );
    this.#others = [...this.#others, ...more.filter((one) => one !== undefined)];
    const changes = this.#changes();
    const scopes = this.#scopes(solution);
    const detections = await this.#ignoredFields(solution);
    for (const ids of scopes) {
      const { runner } = this;
      const budgeted = (function* (): Generator<Change> {
        yield* changes.slice(0, REQUIRED_CHANGES);
        yield* runner.whileExtra(changes.slice(REQUIRED_CHANGES));
      })();
      detections.push(...(await this.#search(ids, solution, budgeted)));
    }
    return detections;
  }
}
