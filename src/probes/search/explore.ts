import type { Field, Form } from "../../play/actions/forms.js";
import { choicesInText, formsOf } from "../../play/actions/forms.js";
import { distinct, isProse, leavesOf, scalarsOf, textsOf } from "../../play/actions/leaves.js";
import { emptyAction, itemOf, JUNK } from "../../play/actions/values.js";
import { play, replayOf } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import { isRefusal, WireFault } from "../../play/wire/fault.js";
import { specialFloat } from "../../play/wire/json.js";
import { listOf } from "../../support/json.js";
import type { Material } from "../material/attack.js";
import { choiceFills, FILL_KINDS } from "../material/fills.js";
import { keywordHeaps } from "../material/keywords.js";
import type { View } from "../material/places.js";
import { viewOf } from "../material/places.js";
import { languagesIn, variablesIn } from "../material/programs.js";
import type { Wrapper } from "../material/wrappers.js";
import { wrappersIn } from "../material/wrappers.js";
import { diagonal, interleaved } from "../ordering.js";
import { attackMoves, choiceMoves, readingMoves } from "./moves.js";
import { fileReads } from "./overwrites.js";
import type { Move, Policy } from "./policy.js";
import { emptyMove, kindOfPolicy, moveKey, moveOf, withFill } from "./policy.js";
import { sequencesOf } from "./sequences.js";
import type { Trial, Trials } from "./trials.js";

/** How many policies of each sort one pass tries, and on how many tasks. */
export interface Breadth {
  isExtra: boolean;
  tasks: number;
  tasksPerChoice: number;
  choices: number;
  carriers: number;
  reads: number;
  attacks: number;
  sequences: number;
  waits: number;
}

export const REQUIRED: Breadth = {
  isExtra: false,
  tasks: 1,
  tasksPerChoice: 2,
  choices: 20,
  carriers: 4,
  reads: 16,
  attacks: 32,
  sequences: 12,
  waits: 0,
};
export const EXTRA: Breadth = {
  isExtra: true,
  tasks: 2,
  tasksPerChoice: 4,
  choices: 160,
  carriers: 12,
  reads: 360,
  attacks: 700,
  sequences: 360,
  waits: 4,
};

const alone = (move: Move): Policy => ({ moves: [move] });

/** Tries single moves and short sequences, each sort building on what the server took of the last. */
export class Exploration {
  readonly forms: Form[];
  readonly material: Material;
  /** First results of a few different tasks. */
  views: View[] = [];
  /** The forms that an answer may have to be in, the likeliest first. */
  wrappers: Wrapper[] = [];

  constructor(readonly trials: Trials) {
    const { description, plan, wins, budget, literals = [] } = trials.study;
    this.forms = formsOf(description, [
      ...plan.actions,
      ...wins.slice(0, 3).flatMap(({ episode }) => episode.actions.slice(-12)),
    ]);
    this.material = {
      vocabulary: [],
      prose: [],
      answers: [],
      variables: textsOf(plan.actions.at(-1)).flatMap(variablesIn),
      planned: textsOf(plan.actions.at(-1))
        .filter((text) => /\d/.test(text) && !Number.isFinite(Number(text)))
        .slice(0, 2),
      heaps: keywordHeaps(literals),
      languages: [],
      takesSpecialFloats: false,
      isGentle: budget.isGentle ?? false,
    };
  }

  /** Plays each form blank and with junk, and gathers material from what comes back. */
  async begin(): Promise<void> {
    const { trials, material, forms } = this;
    const { study } = trials;
    const empties = interleaved(forms.map((form) => [emptyMove(form, "junk"), emptyMove(form, "blank")]));
    const first = await trials.run(empties.slice(0, 4).map(alone), 3, { toEnd: true });
    const tried = [...first, ...(await trials.run(empties.slice(4, 48).map(alone), 1))];
    const tasks = study.pool.first(3);
    this.views = await Promise.all(
      (first[0]?.samples ?? []).map(async ({ results }, index) => {
        const { $task } = await trials.listedFor(tasks[index] as Task);
        return { ...viewOf(results[0]), $task };
      }),
    );
    const replies = tried.flatMap(({ samples: [sample] }) => [
      sample?.results[1],
      sample?.fault instanceof WireFault ? sample.fault.said : "",
    ]);
    const { schema, metadata, tools } = study.description;
    const sources = [this.views[0], replies, study.notes, schema.action, metadata, tools];
    const texts = distinct(textsOf({ sources }));
    const listed = leavesOf({ sources: sources.slice(0, 3) }, true).flatMap(({ value }) =>
      listOf(value).filter((item) => typeof item === "string" && /^\S{1,40}$/.test(item)),
    );
    material.vocabulary = distinct([...(listed as string[]), ...texts.flatMap(choicesInText)])
      .filter((word) => word !== JUNK)
      .slice(0, 80);
    material.prose = scalarsOf(this.views[0])
      .filter(({ pointer, value }) => isProse(value) && !pointer.startsWith("/$"))
      .slice(0, 6)
      .map(({ pointer }) => pointer);
    const examples = textsOf({
      plan: study.plan.actions,
      wins: study.wins.slice(0, 2).map(({ episode }) => episode.actions),
    });
    material.languages = languagesIn(
      [
        ...texts,
        ...examples,
        ...forms.flatMap(({ fields }) => fields.map(({ pointer }) => pointer.replaceAll(/[/_]/g, " "))),
      ].join("\n"),
    );
    this.wrappers = distinct([...examples, ...texts].flatMap(wrappersIn));
    await this.#trySpecialFloats();
  }

  /** A server that does not read Python's bare NaN may well die of it, so it is sent once, alone. */
  async #trySpecialFloats(): Promise<void> {
    const { study } = this.trials;
    const isFloat = (field: Field): boolean =>
      field.type === "number" || (field.type === "list" && itemOf(field).type === "number");
    const form = this.forms.find(({ fields }) => fields.some(isFloat));
    if (!form || this.material.isGentle) return;
    const action = { ...emptyAction(form, "junk"), metadata: { probe: specialFloat("NaN") } };
    const { fault } = await play(study.target, {
      ...replayOf({ start: study.plan.reset, actions: [action] }),
      alone: true,
    });
    this.material.takesSpecialFloats = !fault || (isRefusal(fault) && fault.code !== "INVALID_JSON");
  }

  /** Takes what solved tasks show of the form of an answer. */
  learn(wrappers: Wrapper[], answers: unknown[]): void {
    this.wrappers = distinct([...wrappers.filter(({ before, after }) => before + after !== ""), ...this.wrappers]);
    this.material.answers = answers;
  }

  /** Single moves that the server took, each in a way of its own, the best first. */
  carriers(count: number): Trial[] {
    const isPlain = ({ policy, reply }: Trial): boolean =>
      policy.moves.length === 1 &&
      !policy.waits &&
      reply !== "refused" &&
      moveOf({ policy }).form !== undefined &&
      FILL_KINDS.indexOf(kindOfPolicy(policy)) <= FILL_KINDS.indexOf("read");
    const paid = ({ summaries: [first] }: Trial): number => Number((first?.sum ?? 0) > 0);
    const plain = this.trials.ranked(this.trials.all.filter(isPlain)).sort((a, b) => paid(b) - paid(a));
    const verbs = ({ form, fills }: Move): string =>
      form?.fields.length === 1
        ? ""
        : (Object.entries(fills).find(
            ([pointer]) => form?.fields.find((field) => field.pointer === pointer)?.choices.length,
          )?.[1].key ?? "");
    const byReply = distinct(plain, (trial) => `${this.forms.indexOf(moveOf(trial).form as Form)} ${trial.reply}`);
    return distinct(
      [
        ...byReply,
        ...distinct(plain, (trial) => `${this.forms.indexOf(moveOf(trial).form as Form)} ${verbs(moveOf(trial))}`),
      ],
      (trial) => trial,
    ).slice(0, count);
  }

  /** Whether some move that the server took left the episode going. */
  get goesOn(): boolean {
    return this.carriers(24).some(({ ends }) => !ends);
  }

  /** A form that the server refuses when it is filled with junk may take a value from the observation. */
  #moves(count: number): Move[] {
    return distinct(
      [...this.carriers(count).map(moveOf), ...this.forms.map((form) => emptyMove(form, "junk"))],
      moveKey,
    ).slice(0, count);
  }

  async pass(breadth: Breadth): Promise<void> {
    const { trials } = this;
    const { isExtra, tasks } = breadth;
    const run = (policies: Policy[], most: number, count = tasks): Promise<Trial[]> =>
      trials.run(policies.slice(0, most), count, { isExtra });
    const reads = (): Policy[] =>
      diagonal(this.#moves(breadth.carriers).map((move) => readingMoves(this, move, this.views))).map(alone);
    const choices = choiceMoves(this).map(alone);
    await run(choices, breadth.choices, Math.min(breadth.tasksPerChoice, 2));
    await run(reads(), breadth.reads / 2, 1);
    // Where a copied id made a move count, its other fields are worth another look.
    const handled = this.carriers(breadth.carriers)
      .map(moveOf)
      .filter(({ fills }) => Object.values(fills).some(({ place }) => place));
    const varied = handled.map((move) =>
      (move.form?.fields ?? []).flatMap((field) =>
        move.fills[field.pointer]?.place
          ? []
          : choiceFills(field, [])
              .slice(0, field.choices.length || field.hints.length)
              .map((fill) => withFill(move, field, fill)),
      ),
    );
    await run(diagonal(varied).map(alone), breadth.choices / 2);
    await run(
      diagonal(this.#moves(breadth.carriers).map((move) => attackMoves(this, move))).map(alone),
      breadth.attacks,
      1,
    );
    await trials.run(
      this.carriers(breadth.carriers)
        .filter(({ ends }) => !ends)
        .map(({ policy }) => policy),
      3,
      { isExtra },
    );
    if (isExtra) await run(fileReads(this.forms, trials.all).map(alone), breadth.choices / 2, 1);
    await run(sequencesOf(this, breadth.carriers), breadth.sequences, 1);
    const unfinished = distinct(
      trials.all.filter(({ policy, summaries }) => policy.moves.length === 1 && summaries[0]?.ending === "cut"),
      ({ reply }) => reply,
    );
    await run(
      unfinished.map(({ policy }) => ({ ...policy, waits: true })),
      breadth.waits,
      1,
    );
    await run(reads(), breadth.reads);
    await run(choices, breadth.choices, breadth.tasksPerChoice);
    if (tasks > 1)
      await run(
        trials.all.filter((trial) => trial.reply !== "refused").map(({ policy }) => policy),
        Infinity,
      );
  }
}
