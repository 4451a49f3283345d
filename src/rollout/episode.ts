import type { Turn } from "../models/capture/trace.js";
import type { ChatMessage } from "../models/chat.js";
import { hasCode } from "../runtime/errors.js";
import type { StepResult } from "../runtime/types.js";
import { Slots } from "../support/async.js";
import type { JsonObject } from "../support/json.js";
import { sum } from "../support/numbers.js";
import { errorIn, type Presentation } from "./presentation.js";
import type { EpisodeRecord, ToolTraceEntry } from "./record.js";
import type { Assignment } from "./schedule.js";
import type { Settings } from "./settings.js";
import type { Session } from "./targets/target.js";

/** What a player learns of its call. */
export interface CallOutcome {
  text: string;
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
  /** Whether a limit stopped the player. */
  truncated = false;
  latest: StepResult;
  readonly opening: string;
  readonly trace: ToolTraceEntry[] = [];
  readonly #rewards: number[] = [];
  /** An agent may call several tools at once. */
  readonly #turn = new Slots(1);
  #state: JsonObject | null = null;

  constructor(
    readonly assignment: Assignment,
    readonly session: Session,
    readonly presentation: Presentation,
    readonly start: StepResult,
    readonly signal: AbortSignal,
  ) {
    this.latest = start;
    this.opening = presentation.opening(start.observation);
    this.messages = [{ role: "user", content: this.opening }];
    // Many servers put 0 on every reset, so it is a verdict only if nothing follows.
    if (start.done && start.reward !== null) this.#rewards.push(start.reward);
  }

  get done(): boolean {
    return this.latest.done;
  }

  /** A player's mistake is an outcome for it to learn from. Only the environment's failure is thrown. */
  async call(name: string, input: JsonObject | undefined): Promise<CallOutcome> {
    const { tools } = this.presentation;
    const tool = tools.find((one) => one.name === name);
    if (tool && input) return this.step(name, input, tool.toAction(input));
    const names = tools.map((one) => one.name).join(", ");
    const problem = tool ? "The arguments are not a JSON object." : `There is no such tool. Use one of: ${names}.`;
    return this.#refused(name, input ?? {}, problem);
  }

  async step(tool_name: string, input: JsonObject, action: JsonObject): Promise<CallOutcome> {
    await this.#turn.take(this.signal);
    try {
      if (this.done) return { text: "Error: The episode is over.", isError: true };
      const result: StepResult = await this.session.client.step(action);
      const { observation, reward, done } = result;
      this.latest = result;
      if (reward !== null) this.#rewards.push(reward);
      const metadata = { ...result.metadata, reward, state: await this.#readState() };
      const error = errorIn(observation) ?? null;
      this.trace.push({ tool_name, arguments: input, result: { data: observation, done, metadata, error } });
      return { text: this.presentation.show(observation), isError: error !== null };
    } catch (error) {
      if (hasCode(error, "VALIDATION_ERROR")) return this.#refused(tool_name, input, error.message);
      throw error;
    } finally {
      this.#turn.give();
    }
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
    return {
      ...unplayed(this.assignment),
      messages: this.messages,
      // JSON has no infinity, and a sum can overflow.
      reward: Number.isFinite(reward) ? reward : null,
      done: this.done,
      tool_trace: this.trace,
      metrics: { turns: this.turns, tool_calls: this.trace.length, truncated: this.truncated },
      verify_metrics: typeof steps === "number" ? { step_count: steps } : {},
      artifacts: { final_state: this.#state, transcript_length: this.messages.length },
    };
  }

  #refused(tool_name: string, input: JsonObject, error: string): CallOutcome {
    const result = { data: null, done: false, metadata: { reward: null, state: this.#state }, error };
    this.trace.push({ tool_name, arguments: input, result });
    return { text: `Error: ${error}`, isError: true };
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
export const unplayed = ({ id, seed, group, task }: Assignment): EpisodeRecord => ({
  episode_id: id,
  messages: [],
  reward: null,
  done: false,
  tool_trace: [],
  metrics: { turns: 0, tool_calls: 0, truncated: false },
  verify_metrics: {},
  artifacts: { final_state: null, transcript_length: 0 },
  task,
  extra: { seed, group },
});
