import type { Blueprint } from "./blueprint.js";
import type { Call } from "./call.js";
import { EnvironmentError, messageOf } from "./errors.js";
import type { Random } from "./random.js";
import type { PastStep, ScoredStep } from "./rubric-types.js";
import { type RubricTree, type Scoring, score } from "./rubrics.js";
import { parse, publicFields } from "./schema.js";
import { type PreparedTool, type Toolbox, toolFailure, toolSuccess } from "./tools.js";
import type { CallToolObservation, Outcome, StepResult, ToolAction, ToolOutcome } from "./types.js";
import { after, attempt, isObject, type JsonObject, type MaybePromise, quote } from "./values.js";

/** Hears of the environment's own faults, with what it was doing. */
export type ReportFault = (during: string, error: unknown) => void;

/** All that a reset's arguments decide. */
export interface EpisodeSetup {
  readonly episodeId: string;
  readonly seed: number;
  readonly random: Random;
  readonly options: unknown;
  readonly task: unknown;
}

type Played<Observation = unknown> = Outcome & { observation: Observation };

function checkOutcome(source: string, main: string, outcome: unknown): void {
  if (!isObject(outcome)) throw new Error(`${source} must return { ${main}, reward, done }, not ${quote(outcome)}.`);
  const { reward, done, metadata } = outcome;
  if (reward != null && !Number.isFinite(reward)) {
    throw new Error(`${source} gave ${quote(reward)} as the reward, which must be a finite number.`);
  }
  if (done !== undefined && typeof done !== "boolean") {
    throw new Error(`${source} gave ${quote(done)} as done, which must be true or false.`);
  }
  if (metadata !== undefined && !isObject(metadata)) {
    throw new Error(`${source} gave ${quote(metadata)} as metadata, which must be an object.`);
  }
}

/** Clients look for metadata inside the observation, beside it, or both. An observation's own is left as it is. */
function resultOf(observation: JsonObject, reward: number | null, done: boolean, extra?: JsonObject): StepResult {
  const own = isObject(observation.metadata) ? observation.metadata : undefined;
  if (!own && !extra) return { observation, reward, done };
  const metadata = { ...own, ...extra };
  return { observation: { ...observation, metadata: observation.metadata ?? metadata }, reward, done, metadata };
}

/** One episode: its private state, and the calls into the environment's own functions. */
export class Episode {
  /** Why it takes no more steps, once that is so. */
  stopped: string | undefined = "The last reset failed.";
  /** The rubric's scores for the last step, by node name. */
  scores: ReadonlyMap<string, number> | undefined;

  readonly #blueprint: Blueprint;
  readonly #setup: EpisodeSetup;
  readonly #report: ReportFault;
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #history: PastStep<ScoredStep>[] = [];
  #ended = false;
  #state: unknown;
  #stepCount = 0;

  constructor(blueprint: Blueprint, setup: EpisodeSetup, report: ReportFault) {
    this.#blueprint = blueprint;
    this.#setup = setup;
    this.#report = report;
  }

  start(call: Call): MaybePromise<StepResult> {
    const { definition } = this.#blueprint;
    const defer = (cleanUp: () => unknown): void => {
      this.#cleanUps.push(cleanUp);
      // A reset that ran past its limit may still be acquiring things.
      if (this.#ended) void this.#cleanUp();
    };
    const context = call.context({ ...this.#setup, defer });
    return after(definition.reset ? definition.reset(context) : {}, (outcome) => {
      checkOutcome("reset", "state, observation", outcome);
      this.#state = outcome.state;
      return after(this.#observe("observation from reset", outcome.observation ?? {}), (observation) => {
        call.throwIfAborted();
        this.stopped = undefined;
        this.#noteEnd(outcome);
        return resultOf(observation, outcome.reward ?? null, outcome.done ?? false, outcome.metadata);
      });
    });
  }

  step(call: Call, action: unknown): MaybePromise<StepResult> {
    const context = call.context({
      state: this.#state,
      action,
      random: this.#setup.random,
      stepCount: this.#stepCount + 1,
    });
    return after(this.#blueprint.definition.step?.(context) as MaybePromise<Played>, (outcome) => {
      checkOutcome("step", "observation", outcome);
      this.#noteEnd(outcome);
      return after(this.#observe("observation from step", outcome.observation), (observation) =>
        this.#reward(call, action, observation, outcome),
      );
    });
  }

  stepWithTool(call: Call, tools: Toolbox, action: ToolAction): MaybePromise<StepResult> {
    const played: MaybePromise<Played<object>> =
      action.type === "list_tools"
        ? { observation: tools.listing() }
        : this.callTool(call, tools, action.tool_name, action.arguments ?? {});
    return after(played, (outcome) => this.#reward(call, action, outcome.observation as JsonObject, outcome));
  }

  /** A failed call is an observation, for the agent to learn from. */
  callTool(call: Call, tools: Toolbox, name: string, input: JsonObject): MaybePromise<Played<CallToolObservation>> {
    const tool = tools.get(name);
    if (!tool) return { observation: tools.notFound(name) };
    return attempt(
      () => after(tool.parseInput(input), (parsed) => this.#runTool(call, name, tool, parsed)),
      (error) => ({ observation: toolFailure(name, "invalid_args", messageOf(error)) }),
    );
  }

  publicState(): MaybePromise<JsonObject> {
    const counters = { episode_id: this.#setup.episodeId, step_count: this.#stepCount };
    const fields = publicFields(this.#blueprint.shapes.publicState, "public state", this.#state);
    return after(fields, (shown) => ({ ...counters, ...shown }));
  }

  /** Runs the cleanups. Never fails. */
  end(reason: string): MaybePromise<void> {
    this.stopped = reason;
    this.#ended = true;
    return this.#cleanUps.length > 0 ? this.#cleanUp() : undefined;
  }

  async #cleanUp(): Promise<void> {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) {
      await attempt(cleanUp, (error) => this.#report("cleanup", error));
    }
  }

  #noteEnd({ done }: Outcome): void {
    if (done) this.stopped ??= "The episode is over.";
  }

  #observe(subject: string, observation: unknown): MaybePromise<JsonObject> {
    const shape = this.#blueprint.shapes.observation;
    if (shape) return parse(shape.schema, subject, observation) as MaybePromise<JsonObject>;
    if (Object.keys(observation as object).length === 0) return {};
    throw new Error("reset gave an observation, but the environment has no observation schema. Add one.");
  }

  #runTool(call: Call, name: string, tool: PreparedTool, input: unknown): MaybePromise<Played<CallToolObservation>> {
    const context = call.context({
      state: this.#state,
      input,
      random: this.#setup.random,
      stepCount: this.#stepCount + 1,
    });
    const accept = (outcome: ToolOutcome): Played<CallToolObservation> => {
      checkOutcome(`The tool ${name}`, "result", outcome);
      if (!("result" in outcome)) throw new Error(`The tool ${name} must return its value as { result: … }.`);
      this.#noteEnd(outcome);
      // Named one by one, since a spread here costs as much as the rest of the call.
      const { result, reward, done, metadata } = outcome;
      return { observation: toolSuccess(name, result), reward, done, metadata };
    };
    return attempt(
      () => after(tool.definition.run(context), accept),
      (error) => {
        if (!this.#ended) this.#report(`the tool ${name}`, error);
        return { observation: toolFailure(name, "execution_error", messageOf(error)) };
      },
    );
  }

  #reward(call: Call, action: unknown, observation: JsonObject, outcome: Outcome): MaybePromise<StepResult> {
    call.throwIfAborted();
    const { reward = 0, done = false, metadata } = outcome;
    const { rubric } = this.#blueprint;
    this.#stepCount++;
    if (!rubric) return resultOf(observation, reward, done, metadata);
    const scoring = this.#startScoring(call, rubric, { action, observation, reward: reward ?? 0, done });
    return after(score(rubric.root, scoring), (total) => {
      const credit = scoring.stepRewards.size > 0 && { step_rewards: Object.fromEntries(scoring.stepRewards) };
      return resultOf(observation, total, done, credit ? { ...metadata, ...credit } : metadata);
    });
  }

  #startScoring(call: Call, rubric: RubricTree, played: PastStep<ScoredStep>): Scoring {
    // An observation may share objects with the state, which later steps change.
    if (rubric.readsHistory) this.#history.push(structuredClone(played));
    const scores = new Map<string, number>();
    this.scores = scores;
    return {
      step: call.context({ state: this.#state, ...played }),
      history: this.#history,
      scores,
      stepRewards: new Map(),
    };
  }
}

export const episodeStopped = (reason: string): EnvironmentError =>
  new EnvironmentError("EXECUTION_ERROR", `${reason} Reset, or open a new session, to start another.`);
