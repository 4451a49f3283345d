import type { Rubric, RubricKit, ScoredStep } from "./rubric-types.js";
import type {
  CallToolObservation,
  InputOf,
  ListToolsObservation,
  Outcome,
  OutputOf,
  ResetContext,
  Schema,
  StepContext,
  TaskList,
  Tool,
  ToolAction,
} from "./types.js";

export type Awaitable<T> = T | Promise<T>;

export type Literal = "" | 0 | boolean | Literal[] | [Literal] | { [key: string]: Literal };

/**
 * An observation as `reset` and `step` return it. The second half always comes to nothing, but until the schema is
 * inferred it keeps TypeScript from widening `{ hint: "start" }` to `{ hint: string }`.
 */
export type Shown<Observation> = InputOf<Observation> | ([Observation] extends [never] ? Literal : never);

export type IfTools<Tools, T> = keyof Tools extends never ? never : T;

export type StepFor<State, Action, Observation, Tools> = ScoredStep<
  State,
  OutputOf<Action> | IfTools<Tools, ToolAction>,
  | ([OutputOf<Action>] extends [never] ? never : OutputOf<Observation>)
  | IfTools<Tools, CallToolObservation | ListToolsObservation>
>;

/** The type of `state` is inferred from `reset`, so write `reset` above `step`, `tools` and `rubric`. */
export interface Definition<Action, Observation, Options, PublicState, State, Task, Tools> {
  name: string;
  description?: string;
  version?: string;
  author?: string;
  documentationUrl?: string;
  /** Markdown, served in `/metadata`. */
  readme?: string;

  /** What `step` takes. An environment of tools alone has neither. */
  action?: Action;
  /** What `reset` and `step` show. Every observation is checked against it. */
  observation?: Observation;
  /** The reset arguments of your own, such as `injected_state`. */
  resetOptions?: Options;
  /** The fields of `state` that a trainer may read. */
  publicState?: PublicState;

  /** Tasks by split, such as `{ train: […], test: […] }`. */
  tasks?: Record<string, TaskList<Task>>;
  /** The fields of a task that the task API shows. */
  publicTask?: Schema;

  /** How many sessions one server takes, unless it is told otherwise. Default: 10,000. */
  maxSessions?: number;
  /** The time limit of an asynchronous reset, step or tool call. Default: 60,000; 0 is none. */
  stepTimeoutMs?: number;

  reset?(
    context: ResetContext<OutputOf<Options>, Task>,
  ): Awaitable<Outcome & { state?: State; observation?: Shown<Observation> }>;
  step?(context: StepContext<State, OutputOf<Action>>): Awaitable<Outcome & { observation: Shown<Observation> }>;
  /** MCP tools. Called through `step`, they earn reward and can end the episode. */
  tools?: { [Name in keyof Tools]: Tool<State, Tools[Name]> };
  /** Scores every step. Its score is the step's reward. */
  rubric?(
    kit: RubricKit<StepFor<State, Action, Observation, Tools>>,
  ): Rubric<NoInfer<StepFor<State, Action, Observation, Tools>>>;
}

/** What a client sends to an environment and gets back. */
export interface WireTypes {
  action: unknown;
  observation: unknown;
  resetOptions: unknown;
  state: unknown;
  tools: Record<string, unknown>;
}

/** The types of an environment whose definition is not at hand. */
export interface GenericTypes {
  action: object;
  observation: Record<string, unknown>;
  resetOptions: Record<string, unknown>;
  state: Record<string, unknown>;
  tools: Record<string, Record<string, unknown>>;
}

/** What `defineEnvironment` returns: pass it to `serve`, or its type to `connect`. */
export interface Environment<Types extends WireTypes = WireTypes> {
  readonly name: string;
  /** Carries types, and never a value. */
  readonly "~types"?: Types;
}
