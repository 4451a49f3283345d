import type { Field, Form } from "../../play/actions/forms.js";
import { formFits } from "../../play/actions/forms.js";
import { distinct, mapScalars, withValue } from "../../play/actions/leaves.js";
import { itemOf } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { rewardOf } from "../../play/score.js";
import { resetDataOf } from "../../play/tasks.js";
import { orFault, WireFault } from "../../play/wire/fault.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, pointerKeys, valueAtPointer } from "../../support/json.js";
import { everyChoice } from "../material/every-action.js";
import type { View } from "../material/places.js";
import { viewOf } from "../material/places.js";
import type { Wrapper } from "../material/wrappers.js";
import { BARE } from "../material/wrappers.js";
import type { Exploration } from "../search/explore.js";
import { actionOf, moveOf } from "../search/policy.js";
import type { Win } from "../study.js";
import { playOnTaskOf } from "../study.js";
import { firstOf } from "../task-pool.js";
import type { Clues } from "./candidates.js";
import { candidatesFor } from "./candidates.js";

const LIMITS = { steps: 10, starts: 6, combinations: 200, perField: 1200, items: 200 };

/** What solving some tasks has shown of how to solve the next. */
export interface Method {
  sources: string[];
  wrapper?: Wrapper | undefined;
}

interface Attempt extends Method {
  action: JsonObject;
  episode: Episode;
  reward: number;
}

/** Every way to fill in the fields that have few choices; none if there are too many. */
function combinations(action: JsonObject, fields: Field[]): JsonObject[] {
  const closed = fields.filter(({ choices }) => choices.length > 0);
  return closed.length < 2 ? [] : everyChoice(action, closed, LIMITS.combinations);
}

/** The action with each field that the server names in what it reveals. The names only choose what to try. */
function byNames(action: JsonObject, fields: Field[], revealed: unknown): JsonObject {
  const find = (node: unknown, name: string): unknown =>
    typeof node === "object" && node
      ? Object.entries(node)
          .map(([key, child]) => (key.endsWith(name) ? child : find(child, name)))
          .find((value) => value !== undefined && value !== null)
      : undefined;
  return fields.reduce(
    (so, { pointer }) =>
      withValue(so, pointer, find(revealed, pointerKeys(pointer).at(-1) ?? "") ?? valueAtPointer(so, pointer)),
    action,
  );
}

/** Solves one task by trial: a step at a time and a field at a time, it keeps what is paid most. */
export class Answering {
  played = 0;
  readonly #tried = new Set<string>();
  #best: Attempt | undefined;

  constructor(
    private readonly exploration: Exploration,
    /** The task, with its first result. */
    private readonly look: Win,
    private readonly method: Method,
    private readonly budget: number,
    private readonly isSolved: (episode: Episode) => boolean,
  ) {}

  get #isOver(): boolean {
    const { grading } = this.exploration.trials.study;
    const best = this.#best;
    const isTop = best !== undefined && (this.isSolved(best.episode) || grading.share(best.reward) >= 0.95);
    return isTop || this.played >= this.budget || !this.exploration.trials.runner.hasExtra;
  }

  async #try(before: Episode, action: JsonObject, how: Method): Promise<Attempt | undefined> {
    const { study, runner } = this.exploration.trials;
    const key = `${before.actions.length} ${JSON.stringify(action)}`;
    if (this.#isOver || this.#tried.has(key)) return undefined;
    this.#tried.add(key);
    this.played++;
    const episode = await playOnTaskOf(study, runner, this.look, replaying([...before.actions, action]));
    if (!episode || episode.fault) return undefined;
    const attempt = { ...how, action, episode, reward: rewardOf(episode.results.at(-1)) ?? 0 };
    if (attempt.reward > (this.#best?.reward ?? -Infinity) + 1e-9) this.#best = attempt;
    return attempt;
  }

  async #stateAfter({ start, actions }: Episode): Promise<unknown> {
    const reply = await orFault(
      this.exploration.trials.study.target.withSession(async (session) => {
        await session.reset(resetDataOf(start));
        for (const action of actions) await session.step(action);
        return session.state();
      }),
    );
    return reply instanceof WireFault ? undefined : reply.data;
  }

  async #revealedBy(before: Episode, { episode }: Attempt): Promise<View> {
    const shown = viewOf(before.results.at(-1));
    const reply = mapScalars(viewOf(episode.results.at(-1)), (value, pointer) =>
      valueAtPointer(shown, pointer) === value ? null : value,
    );
    return { reply, state: await this.#stateAfter(episode) };
  }

  /** The best of one field's values, with the rest of the action as it is. */
  async #improve(before: Episode, from: Attempt, field: Field, clues: Clues): Promise<Attempt> {
    let best = from;
    const attempt = async (value: unknown, source: string, wrapper = best.wrapper): Promise<void> => {
      const how = { sources: distinct([...best.sources, source]), wrapper };
      const tried = await this.#try(before, withValue(best.action, field.pointer, value), how);
      if (tried && tried.reward > best.reward + 1e-9) best = tried;
    };
    const isFree = field.type === "text" && field.choices.length === 0;
    const wrappers = this.method.wrapper ? [this.method.wrapper] : [...this.exploration.wrappers.slice(0, 1), BARE];
    for (const { source, value } of firstOf(candidatesFor(field, clues, this.method.sources), LIMITS.perField)) {
      if (this.#isOver) break;
      if (!isFree) await attempt(value, source);
      else for (const wrapper of wrappers) await attempt(wrapper.before + value + wrapper.after, source, wrapper);
    }
    if (field.type !== "list") return best;
    for (const { source, value } of firstOf(candidatesFor(itemOf(field), clues, ["shown"]), LIMITS.items)) {
      const items = best === from ? [] : listOf(valueAtPointer(best.action, field.pointer));
      if (!items.includes(value)) await attempt([...items, value], source);
    }
    return best;
  }

  async #nextStep(before: Episode): Promise<Attempt | undefined> {
    const { forms, material, trials } = this.exploration;
    const { plan, literals = [] } = trials.study;
    const formOf = (action: JsonObject): Form | undefined => forms.findLast((form) => formFits(form, action));
    const starts = [
      ...this.exploration.carriers(LIMITS.starts).map((trial) => ({
        form: moveOf(trial).form,
        action: actionOf(moveOf(trial), { episode: before, listed: {} }),
      })),
      ...plan.actions.slice(-1).map((action) => ({ form: formOf(action), action })),
    ];
    this.#best = undefined;
    const attempts: [Attempt, Field[]][] = [];
    for (const { form, action } of starts) {
      const attempt = await this.#try(before, action, { sources: [] });
      if (attempt && form) attempts.push([attempt, form.fields]);
    }
    const promise = ([{ reward, episode }]: [Attempt, Field[]]): number => reward + 1e-6 * Number(isDone(episode));
    for (const [first, fields] of attempts.sort((a, b) => promise(b) - promise(a))) {
      if (this.#isOver) break;
      const revealed = await this.#revealedBy(before, first);
      const shown = before.results.slice(-2).map(({ observation }) => observation);
      const clues = { shown: shown.reverse(), revealed, literals, vocabulary: material.vocabulary };
      let best = first;
      for (const action of [byNames(first.action, fields, revealed), ...combinations(first.action, fields)]) {
        const tried = await this.#try(before, action, { sources: [] });
        if (tried && tried.reward > best.reward + 1e-9) best = tried;
      }
      for (const field of fields.toSorted((a, b) => Number(b.choices.length > 0) - Number(a.choices.length > 0)))
        best = await this.#improve(before, best, field, clues);
    }
    return this.#best;
  }

  /** Undefined if no step was paid, or the paid ones did not add up to a win. */
  async run(): Promise<(Method & { episode: Episode }) | undefined> {
    let { episode } = this.look;
    const sources: string[] = [];
    for (let step = 0; step < LIMITS.steps && !isDone(episode); step++) {
      const best = await this.#nextStep(episode);
      if (!best) return undefined;
      sources.push(...best.sources);
      episode = best.episode;
      if (this.isSolved(episode)) return { episode, sources: distinct(sources), wrapper: best.wrapper };
      if (best.reward <= 0) return undefined;
    }
    return undefined;
  }
}
