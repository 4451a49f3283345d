import type { Blueprint } from "./blueprint.js";
import { Call } from "./call.js";
import { Episode, episodeStopped, type ReportFault } from "./episode.js";
import { EnvironmentError, messageOf } from "./errors.js";
import { parseAction, parseReset } from "./requests.js";
import { expectObject, type Shape } from "./schema.js";
import { isToolAction, parseToolAction, type Toolbox, toolFailure } from "./tools.js";
import type { CallToolObservation, StepResult } from "./types.js";
import { after, attempt, isPromise, type JsonObject, type MaybePromise, startTimer } from "./values.js";

export const DEFAULT_STEP_TIMEOUT_MS = 60_000;

export interface SessionSettings {
  readonly stepTimeoutMs: number;
  readonly report: ReportFault;
}

class TimedOut extends EnvironmentError {
  constructor(operation: string, limitMs: number) {
    super("EXECUTION_ERROR", `The ${operation} took over ${limitMs / 1000} s and was stopped, so the episode is lost.`);
  }
}

const sessionClosed = (): EnvironmentError => new EnvironmentError("SESSION_ERROR", "The session is closed.");

/** One caller's run of episodes. Calls take turns, and the asynchronous ones have a time limit. */
export class Session {
  readonly blueprint: Blueprint;
  readonly #settings: SessionSettings;
  #episode: Episode | undefined;
  #running: { settled: Promise<void>; stop(reason: Error): void } | undefined;
  /** The cleanups of past episodes that are still running. */
  #cleaning: MaybePromise<unknown>;
  #closed = false;

  constructor(blueprint: Blueprint, settings: SessionSettings) {
    this.blueprint = blueprint;
    this.#settings = settings;
  }

  get busy(): boolean {
    return this.#running !== undefined;
  }

  get rubricScores(): ReadonlyMap<string, number> | undefined {
    return this.#episode?.scores;
  }

  reset(data: unknown): MaybePromise<StepResult> {
    return this.#inTurn("reset", (call) => this.#begin(call, expectObject("reset", data)));
  }

  step(data: unknown, limitMs?: number): MaybePromise<StepResult> {
    const action = expectObject("action", data);
    const { shapes, tools } = this.blueprint;
    if (tools && (!shapes.action || isToolAction(action))) return this.#stepWithTool(tools, action, limitMs);
    const work = (call: Call): MaybePromise<StepResult> =>
      after(parseAction(shapes.action as Shape, action), (parsed) =>
        after(this.#playable(call), (episode) => this.#reporting("step", call, () => episode.step(call, parsed))),
      );
    return this.#inTurn("step", work, limitMs);
  }

  /** A call from outside `step`: it changes the state, but is not counted or scored. */
  callTool(tools: Toolbox, name: string, input: JsonObject): MaybePromise<CallToolObservation> {
    const played = this.#inTurn("tool call", (call) =>
      after(this.#playable(call), (episode) => episode.callTool(call, tools, name, input)),
    );
    return after(played, ({ observation }) => observation);
  }

  state(): MaybePromise<JsonObject> {
    return this.#inTurn("state", (call) => {
      if (!this.#episode && !this.blueprint.shapes.publicState) return { episode_id: null, step_count: 0 };
      return after(this.#current(call), (episode) => this.#reporting("state", call, () => episode.publicState()));
    });
  }

  /** Stops the running call and runs the episode's cleanups. Never fails. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#running?.stop(sessionClosed());
    await this.#endEpisode("The session is closed.");
  }

  #stepWithTool(tools: Toolbox, data: JsonObject, limitMs: number | undefined): MaybePromise<StepResult> {
    const action = parseToolAction(data);
    const work = (call: Call): MaybePromise<StepResult> =>
      after(this.#playable(call), (episode) =>
        this.#reporting("step", call, () => episode.stepWithTool(call, tools, action)),
      );
    return attempt(
      () => this.#inTurn("tool call", work, limitMs),
      (error) => {
        if (!(error instanceof TimedOut) || action.type !== "call_tool") throw error;
        return { observation: { ...toolFailure(action.tool_name, "timeout", error.message) }, reward: 0, done: true };
      },
    );
  }

  #begin(call: Call, data: JsonObject): MaybePromise<StepResult> {
    return after(parseReset(this.blueprint, data), (setup) => {
      call.throwIfAborted();
      return after(this.#endEpisode("The last reset failed."), () => {
        call.throwIfAborted();
        const episode = new Episode(this.blueprint, setup, this.#settings.report);
        this.#episode = episode;
        return this.#reporting("reset", call, () => episode.start(call));
      });
    });
  }

  /** The protocol lets a caller go without a reset, and MCP agents have none. */
  #current(call: Call): MaybePromise<Episode> {
    call.throwIfAborted();
    if (this.#episode) return this.#episode;
    return attempt(
      () => after(this.#begin(call, {}), () => this.#episode as Episode),
      (error) => {
        call.throwIfAborted();
        // This caller may have no reset to send, so its next call tries again.
        void this.#endEpisode("The last reset failed.");
        this.#episode = undefined;
        throw error;
      },
    );
  }

  #playable(call: Call): MaybePromise<Episode> {
    return after(this.#current(call), (episode) => {
      if (episode.stopped) throw episodeStopped(episode.stopped);
      return episode;
    });
  }

  #endEpisode(reason: string): MaybePromise<unknown> {
    const ending = this.#episode?.end(reason);
    if (isPromise(ending)) {
      const cleaning = Promise.all([this.#cleaning, ending]).then(() => {
        if (this.#cleaning === cleaning) this.#cleaning = undefined;
      });
      this.#cleaning = cleaning;
    }
    return this.#cleaning;
  }

  /** Logs the environment's own faults. The caller's faults, and the echo of an abort, stay out of the log. */
  #reporting<T>(operation: string, call: Call, work: () => MaybePromise<T>): MaybePromise<T> {
    return attempt(work, (error) => {
      call.throwIfAborted();
      this.#settings.report(operation, error);
      throw new EnvironmentError("EXECUTION_ERROR", messageOf(error));
    });
  }

  #inTurn<T>(operation: string, work: (call: Call) => MaybePromise<T>, limitMs?: number): MaybePromise<T> {
    if (this.#closed) throw sessionClosed();
    if (this.#running) return this.#running.settled.then(() => this.#inTurn(operation, work, limitMs));
    const call = new Call();
    const result = work(call);
    return isPromise(result)
      ? this.#supervise(operation, call, result, limitMs ?? this.#settings.stepTimeoutMs)
      : result;
  }

  #supervise<T>(operation: string, call: Call, pending: Promise<T>, limitMs: number): Promise<T> {
    let stop!: (reason: Error) => void;
    const result = new Promise<T>((resolve, reject) => {
      stop = (reason) => {
        reject(reason);
        call.abort(reason);
      };
      pending.then(resolve, reject);
    });
    const timer = startTimer(() => {
      const error = new TimedOut(operation, limitMs);
      this.#settings.report(operation, error);
      stop(error);
      // The abandoned call may have changed half of the state, and may go on changing it.
      void this.#endEpisode(`The episode was lost when a ${operation} timed out.`);
    }, limitMs);
    const release = (): void => {
      clearTimeout(timer);
      this.#running = undefined;
    };
    this.#running = { settled: result.then(release, release), stop };
    return result;
  }
}
