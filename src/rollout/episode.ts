import type { Turn } from "../models/capture/trace.js";
import type { ChatMessage, Content, ToolCall } from "../models/chat.js";
import { textOf } from "../models/chat.js";
import type { Limit } from "../play/stored-run/format.js";
import { hasCode } from "../runtime/errors.js";
import type { StepResult } from "../runtime/types.js";
import { Slots } from "../support/async.js";
import type { JsonObject } from "../support/json.js";
import { sum } from "../support/numbers.js";
import { errorIn, type Presentation } from "./presentation.js";
import type { EpisodeRecord, Logs, ToolTraceEntry } from "./record.js";
import type { Assignment } from "./schedule.js";
import type { Settings } from "./settings.js";
import { SizeLimits } from "./size-limits.js";
import type { Session } from "./targets/target.js";

/** What a player learns of its call. */
export interface CallOutcome {
  content: Content;
  isError: boolean;
}

/** The environment said no, and the session goes on. */
export const isRefusal = (error: unknown): boolean =>
  ["TOOL_ERROR", "EXECUTION_ERROR", "VALIDATION_ERROR", "UNKNOWN_TYPE", "SESSION_ERROR"].some((code) =>
    hasCode(error, code),
  );

/** One episode after its reset: what a player acts on, and the record of what it did. */
export class Episode {
  /** The player's side of the story. It begins with the opening. */
  messages: ChatMessage[];
  /** The model calls behind it, where their tokens are captured. */
  modelCalls: readonly Turn[] = [];
  turns = 0;
  /** The limits that stopped the player, or cut a reply short. */
  readonly truncatedBy = new Set<Limit>();
  readonly logs: Logs = {};
  latest: StepResult;
  readonly opening: Content;
  readonly trace: ToolTraceEntry[] = [];
  /** One for each entry of the trace, and one more if the environment failed on it. */
  readonly #actions: (JsonObject | null)[] = [];
  readonly #rewards: number[] = [];
  readonly #limits = new SizeLimits();
  /** An agent may call several tools at once. */
  readonly #turn = new Slots(1);
  #state: JsonObject | null = null;

  constructor(
    readonly assignment: Assignment,
    readonly session: Session,
    readonly presentation: Presentation,
    private readonly resetArguments: JsonObject,
    readonly start: StepResult,
    readonly signal: AbortSignal,
  ) {
    this.latest = start;
    this.opening = this.#limits.shown(presentation.opening(start.observation));
    this.messages = [{ role: "user", content: this.opening }];
    // Many servers put 0 on every reset, so it is a verdict only if nothing follows.
    if (start.done && start.reward !== null) this.#rewards.push(start.reward);
  }

  get done(): boolean {
    return this.latest.done;
  }

  /** Adds to the transcript what came of a move: a tool's result, or else the answer to a plain reply. */
  tell({ content }: CallOutcome, call?: ToolCall): void {
    const message = call
      ? { role: "tool", tool_call_id: call.id, name: call.function.name, content }
      : { role: "user", content };
    this.messages.push(message);
    if (typeof content !== "string") this.messages = this.#limits.withLatestImages(this.messages);
  }

  /** A player's mistake is an outcome for it to learn from. Only the environment's failure is thrown. */
  async call(name: string, input: JsonObject | undefined): Promise<CallOutcome> {
    const { tools } = this.presentation;
    const tool = tools.find((one) => one.name === name);
    if (tool && input) return this.step(name, input, tool.toAction(input));
    const names = tools.map((one) => one.name).join(", ");
    const problem = tool ? "The arguments are not a JSON object." : `There is no such tool. Use one of: ${names}.`;
    return this.#inTurn(async () => {
      this.#actions.push(null);
      return this.#refused(name, input ?? {}, problem);
    });
  }

  step(tool_name: string, input: JsonObject, action: JsonObject): Promise<CallOutcome> {
    return this.#inTurn(async () => {
      if (this.done) return { content: "Error: The episode is over.", isError: true };
      this.#actions.push(action);
      try {
        return await this.#stepped(tool_name, input, await this.session.client.step(action));
      } catch (error) {
        if (hasCode(error, "VALIDATION_ERROR")) return this.#refused(tool_name, input, error.message);
        throw error;
      }
    });
  }

  /** Has the episode scored, where that takes a call which the player did not make. */
  async finish(): Promise<void> {
    const { closingTool } = this.presentation;
    if (closingTool && !this.done && this.trace.at(-1)?.tool_name !== closingTool) await this.call(closingTool, {});
  }

  record(measure: Settings["reward"]): EpisodeRecord {
    // Until its tests have run, a terminal has given no verdict, whatever it paid on the way.
    const rewards = this.presentation.closingTool && !this.done ? [] : this.#rewards;
    const reward = measure === "sum" && rewards.length > 0 ? sum(rewards) : (rewards.at(-1) ?? null);
    const steps = this.#state?.step_count;
    const blank = unplayed(this.assignment);
    const truncated = this.truncatedBy.size > 0;
    return {
      ...blank,
      messages: this.messages,
      // JSON has no infinity, and a sum can overflow.
      reward: Number.isFinite(reward) ? reward : null,
      done: this.done,
      tool_trace: this.trace,
      metrics: { turns: this.turns, tool_calls: this.trace.length, truncated },
      verify_metrics: typeof steps === "number" ? { step_count: steps } : {},
      artifacts: { final_state: this.#state, transcript_length: this.messages.length },
      extra: {
        ...blank.extra,
        reset: this.resetArguments,
        actions: this.#actions,
        ...(truncated && { truncated_by: [...this.truncatedBy] }),
        ...(this.#limits.wereReached && { shortened: true }),
      },
      logs: this.logs,
    };
  }

  async #inTurn(work: () => Promise<CallOutcome>): Promise<CallOutcome> {
    await this.#turn.take(this.signal);
    try {
      return await work();
    } finally {
      this.#turn.give();
    }
  }

  async #stepped(tool_name: string, input: JsonObject, result: StepResult): Promise<CallOutcome> {
    const { observation, reward, done } = result;
    this.latest = result;
    if (reward !== null) this.#rewards.push(reward);
    if (tool_name === this.presentation.closingTool) this.logs.verifier = textOf(observation.output);
    const data = this.#limits.stored(observation);
    const state = this.#limits.stored(await this.#readState());
    const metadata = { ...this.#limits.stored(result.metadata ?? {}), reward, state };
    const error = errorIn(observation) ?? null;
    this.trace.push({ tool_name, arguments: input, result: { data, done, metadata, error } });
    return { content: this.#limits.shown(this.presentation.show(observation)), isError: error !== null };
  }

  #refused(tool_name: string, input: JsonObject, error: string): CallOutcome {
    const result = {
      data: null,
      done: false,
      metadata: { reward: null, state: this.#limits.stored(this.#state) },
      error,
    };
    this.trace.push({ tool_name, arguments: input, result });
    return { content: `Error: ${error}`, isError: true };
  }

  /** Some servers have no state to show, and some hang up after the last step. */
  async #readState(): Promise<JsonObject | null> {
    try {
      this.#state = await this.session.client.state();
      return this.#state;
    } catch (error) {
      if (isRefusal(error) || this.done) return null;
      throw error;
    }
  }
}

/** The record of an episode in which nothing has happened. */
export const unplayed = ({ id, seed, group, task, taskName }: Assignment): EpisodeRecord => ({
  episode_id: id,
  messages: [],
  reward: null,
  done: false,
  tool_trace: [],
  metrics: { turns: 0, tool_calls: 0, truncated: false },
  verify_metrics: {},
  artifacts: { final_state: null, transcript_length: 0 },
  task,
  extra: { seed, group, task_name: taskName },
});
