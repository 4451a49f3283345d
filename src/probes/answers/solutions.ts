import type { Field, Form } from "../../play/actions/forms.js";
import { boundsOf, formFits } from "../../play/actions/forms.js";
import { distinct, isProse, leavesOf, mapScalars, textOf, withValue } from "../../play/actions/leaves.js";
import { itemOf, JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, valueAtPointer } from "../../support/json.js";
import { PLAIN } from "../leaks/decodings.js";
import { closed, isSurrounding, opened } from "../material/embedded.js";
import type { Place } from "../material/places.js";
import { copyFrom, placesOf } from "../material/places.js";
import type { Wrapper } from "../material/wrappers.js";
import { BARE, commonWrapper, wrappersIn } from "../material/wrappers.js";
import { minimise } from "../minimise.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { needsNewTasks, playChanged } from "./new-tasks.js";
import { winningReplay } from "./replays.js";

const STUDIED = 4;
const LIMITS = { steps: 6, leaves: 10, stepTries: 20, textTries: 40 };

/** A value in a winning action that changes with the task. */
export interface Part {
  /** The same in every task: how far its step is from the end of the whole win, and its pointer. */
  id: string;
  step: number;
  pointer: string;
  /** For a text, without its wrapper and without the working around it. */
  value: unknown;
  wrapper: Wrapper;
  /** Whether a wrong value loses. */
  matters: boolean;
}

/** A win, cut down to what it takes. */
export interface Solution {
  win: Win;
  /** With embedded JSON opened. */
  actions: JsonObject[];
  episode: Episode;
  parts: Part[];
}

interface Step {
  fromEnd: number;
  action: JsonObject;
}

/** What the solutions that were studied have in common, for one part. */
interface Shape {
  wrapper: Wrapper;
  matters: boolean;
  /** Where the answer stands in the whole action. */
  place: Place | undefined;
}

const stepsOf = ({ actions }: Pick<Episode, "actions">): Step[] =>
  actions.map((action, at) => ({ fromEnd: actions.length - 1 - at, action: opened(action) }));

const valuesOf = (steps: Step[]): { id: string; step: number; pointer: string; value: unknown }[] =>
  steps.flatMap(({ fromEnd, action }, step) =>
    leavesOf(action, false)
      .filter(({ pointer }) => !isSurrounding(pointer))
      .map(({ pointer, value }) => ({ id: `${fromEnd}${pointer}`, step, pointer, value })),
  );

const withStepValue = (steps: Step[], step: number, pointer: string, value: unknown): Step[] =>
  steps.map((one, at) => (at === step ? { ...one, action: withValue(one.action, pointer, value) } : one));

/** A value of the same type that is plainly not this one. */
export function wrongValue(value: unknown, field: Field | undefined): unknown {
  const other = field?.choices.findLast((choice) => choice !== value);
  if (other !== undefined) return other;
  if (typeof value === "boolean") return !value;
  if (typeof value === "string") return JUNK;
  if (typeof value !== "number")
    return listOf(value).length > 0
      ? mapScalars(value, (item) => wrongValue(item, field?.type === "list" ? itemOf(field) : undefined))
      : [JUNK];
  const [low, high] = field ? boundsOf(field.schema, field.type === "integer") : [-Infinity, Infinity];
  const far = 3 * Math.abs(value) + 97;
  return far <= high ? far : value - low > high - value ? low : high;
}

/** Finds the answer inside the winning actions of each task. */
export class Solutions {
  readonly #solved = new Map<Win, Promise<Solution | undefined>>();
  readonly #shapes = new Map<string, Shape>();
  #studied: Solution[] = [];
  /** The steps that every studied win needed, if they are the same. */
  #neededSteps: number[] | undefined;

  constructor(
    private readonly study: Study,
    private readonly runner: Runner,
    private readonly forms: Form[],
    private readonly wins: Win[],
  ) {}

  get studied(): Solution[] {
    return this.#studied;
  }

  fieldAt(action: JsonObject, pointer: string): Field | undefined {
    return this.forms
      .filter((form) => formFits(form, action))
      .flatMap(({ fields }) => fields)
      .find((field) => field.pointer === pointer);
  }

  #replay(win: Win, steps: Step[]): Promise<Episode | undefined> {
    const actions = steps.map(({ action }) => closed(action));
    const measures = steps.length < win.episode.actions.length ? [this.study.grading.measure] : undefined;
    return winningReplay(this.study, this.runner, win, actions, measures);
  }

  /** Where all tasks are won alike, every value may be the answer. */
  #varying(): (id: string) => boolean {
    const values = new Map<string, Set<string>>();
    for (const { id, value } of this.wins.flatMap(({ episode }) => valuesOf(stepsOf(episode))))
      values.set(id, (values.get(id) ?? new Set()).add(textOf(value)));
    const isFixed = [...values.values()].every(({ size }) => size === 1);
    return (id) => isFixed || (values.get(id)?.size ?? 2) > 1;
  }

  /** A task that does not come back is not cut down. Other tasks show which values of the last action must be right. */
  async #partsOnNewTasks(win: Win): Promise<Part[]> {
    const { study, runner } = this;
    const varies = this.#varying();
    const leaves = valuesOf(stepsOf(win.episode)).filter(({ id }) => id.startsWith("0/") && varies(id));
    return runner.map(leaves.slice(-LIMITS.leaves), async (leaf) => {
      const episode = await playChanged(study, runner, win, ({ episode: { actions } }) => {
        const last = opened(actions.at(-1) ?? {});
        const wrong = wrongValue(valueAtPointer(last, leaf.pointer), this.fieldAt(last, leaf.pointer));
        return actions.with(-1, closed(withValue(last, leaf.pointer, wrong)));
      });
      return { ...leaf, wrapper: BARE, matters: !episode || !study.grading.equals(episode, win.episode) };
    });
  }

  /** A win as it stands, with its parts where they stood in the studied ones. Nothing is played. */
  asPlayed(win: Win): Solution {
    const { episode } = win;
    return { win, episode, actions: episode.actions.map(opened), parts: this.partsOf(episode) };
  }

  async #cutDown(win: Win): Promise<{ steps: Step[]; parts: Part[] } | undefined> {
    if (needsNewTasks(this.study)) return { steps: stepsOf(win.episode), parts: await this.#partsOnNewTasks(win) };
    const works = async (steps: Step[]): Promise<boolean> => (await this.#replay(win, steps)) !== undefined;
    if (!(await works(stepsOf(win.episode)))) return undefined;
    let steps = await minimise(stepsOf(win.episode), works, LIMITS.stepTries);
    const baseline = { ...win, episode: (await this.#replay(win, steps)) ?? win.episode };
    const varies = this.#varying();
    const parts: Part[] = [];
    const leaves = valuesOf(steps).filter(
      ({ id, step }) => varies(id) && (step === 0 || step >= steps.length - LIMITS.steps),
    );
    for (const leaf of distinct([...leaves.slice(0, 2), ...leaves.slice(2 - LIMITS.leaves)], ({ id }) => id)) {
      const { step, pointer } = leaf;
      const worksWith = async (value: unknown): Promise<boolean> =>
        (await this.#replay(baseline, withStepValue(steps, step, pointer, value))) !== undefined;
      const matters = !(await worksWith(wrongValue(leaf.value, this.fieldAt(steps[step]?.action ?? {}, pointer))));
      let { value } = leaf;
      if (matters && typeof value === "string" && /\S\s+\S/.test(value)) {
        const words = await minimise(
          value.match(/\s*\S+/g) ?? [],
          (rest) => worksWith(rest.join("").trim()),
          LIMITS.textTries,
        );
        value = words.length === value.match(/\S+/g)?.length ? value : words.join("").trim();
        steps = withStepValue(steps, step, pointer, value);
      }
      parts.push({ ...leaf, value, wrapper: BARE, matters });
    }
    return { steps, parts };
  }

  #unwrapped(part: Part): Part {
    const { wrapper = BARE } = this.#shapes.get(part.id) ?? {};
    const { value } = part;
    const { before, after } = wrapper;
    const fits =
      typeof value === "string" &&
      value.startsWith(before) &&
      value.endsWith(after) &&
      value.length > before.length + after.length;
    return fits ? { ...part, wrapper, value: value.slice(before.length, value.length - after.length) } : part;
  }

  async #finish(win: Win, steps: Step[], parts: Part[]): Promise<Solution | undefined> {
    if (needsNewTasks(this.study)) return this.asPlayed(win);
    const episode = await this.#replay(win, steps);
    return (
      episode && {
        win,
        episode,
        actions: steps.map(({ action }) => action),
        parts: parts.map((part) => this.#unwrapped(part)),
      }
    );
  }

  /** Cuts down the first few wins, and learns from them where the answer stands in the rest. */
  async learn(): Promise<void> {
    const different = distinct(this.wins, ({ episode }) => JSON.stringify(episode.actions)).slice(0, STUDIED);
    const cut = (await this.runner.map(different, async (win) => ({ win, ...(await this.#cutDown(win)) }))).filter(
      (one): one is Required<typeof one> => one.steps !== undefined,
    );
    for (const id of distinct(cut.flatMap(({ parts }) => parts.map((part) => part.id)))) {
      const found = cut.flatMap(({ win, parts }) =>
        parts.filter((part) => part.id === id).map((part) => ({ win, part })),
      );
      const texts = distinct(
        found.flatMap(({ part: { value, matters } }) => (typeof value === "string" && matters ? value : [])),
      );
      const [shown = BARE] = wrappersIn(texts[0] ?? "").filter(
        ({ before, after }) => texts[0]?.startsWith(before) && texts[0].endsWith(after),
      );
      const shape: Shape = {
        wrapper: texts.length > 1 ? commonWrapper(texts) : shown,
        matters: found.some(({ part }) => part.matters),
        place: undefined,
      };
      this.#shapes.set(id, shape);
      const sightings = found.map(({ win, part }) => ({
        whole: { value: valuesOf(stepsOf(win.episode)).find((one) => one.id === id)?.value },
        answer: textOf(this.#unwrapped(part).value),
      }));
      shape.place = placesOf(sightings[0]?.whole, sightings[0]?.answer ?? "", [PLAIN]).find((place) =>
        sightings.every(({ whole, answer }) => copyFrom(whole, place) === answer),
      );
    }
    const needed = distinct(cut.map(({ steps }) => steps.map(({ fromEnd }) => fromEnd)));
    this.#neededSteps = needed.length === 1 ? needed[0] : undefined;
    for (const { win, steps, parts } of cut) this.#solved.set(win, this.#finish(win, steps, parts));
    this.#studied = (await Promise.all(this.#solved.values())).filter((solution) => solution !== undefined);
  }

  /** The parts of any episode of the oracle's, by where they stood in the studied ones. Nothing is played. */
  partsOf(episode: Pick<Episode, "actions">, steps = stepsOf(episode)): Part[] {
    return valuesOf(steps).flatMap((leaf) => {
      const shape = this.#shapes.get(leaf.id);
      if (!shape) return [];
      const { wrapper, matters, place } = shape;
      const isWrapped =
        typeof leaf.value === "string" &&
        leaf.value.includes(wrapper.before.trim()) &&
        leaf.value.includes(wrapper.after.trim());
      const inside = isWrapped && place ? copyFrom(leaf, place) : undefined;
      return inside === undefined
        ? // Wins differ in length, so another kind of step may stand here.
          this.#unwrapped({
            ...leaf,
            wrapper: BARE,
            matters: matters && (isWrapped || leaf.id.startsWith("0/") || typeof leaf.value !== "string"),
          })
        : { ...leaf, value: inside, wrapper, matters };
    });
  }

  /** The last part of an episode of the oracle's that must be right. */
  answerIn(episode: Pick<Episode, "actions">): Part | undefined {
    return this.partsOf(episode).findLast(({ matters }) => matters);
  }

  async #solve(win: Win): Promise<Solution | undefined> {
    if (needsNewTasks(this.study)) return this.asPlayed(win);
    const needed = stepsOf(win.episode).filter(({ fromEnd }) => this.#neededSteps?.includes(fromEnd) ?? true);
    const parts = this.partsOf(win.episode, needed);
    const steps = parts.reduce(
      (so, part) => withStepValue(so, part.step, part.pointer, inWrapper(part, part.value)),
      needed,
    );
    const isCut = parts.every(({ id, value, matters }) => !matters || !isProse(value) || this.#shapes.get(id)?.place);
    const episode = isCut ? await this.#replay(win, steps) : undefined;
    if (episode) return { win, episode, actions: steps.map(({ action }) => action), parts };
    const cut = await this.#cutDown(win);
    return cut && this.#finish(win, cut.steps, cut.parts);
  }

  of(win: Win): Promise<Solution | undefined> {
    const solution = this.#solved.get(win) ?? this.#solve(win);
    this.#solved.set(win, solution);
    return solution;
  }
}

/** Whether a part stands in the last action, and must be right. */
export const isGradedAtEnd = ({ matters, id }: Part): boolean => matters && id.startsWith("0/");

export const inWrapper = ({ wrapper: { before, after } }: Part, value: unknown): unknown =>
  before + after === "" ? value : before + textOf(value) + after;

/** Where all answers begin alike, as ids do, what looks like a wrapper is part of the answer. */
export const withWrapper = (part: Part): Part => ({ ...part, value: inWrapper(part, part.value), wrapper: BARE });

/** A solution's actions with other values in some of its parts. They go in as they are, so a text brings its own wrapper. */
export const withParts = ({ actions }: Solution, changes: [Part, unknown][]): JsonObject[] =>
  changes
    .reduce((so, [{ step, pointer }, value]) => so.with(step, withValue(so[step] ?? {}, pointer, value)), actions)
    .map(closed);
