import type { Random } from "./random.js";

/** A Standard Schema that can describe itself as JSON Schema, such as one of zod 4.2 or later. */
export interface Schema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>;
    readonly jsonSchema: Record<"input" | "output", (options: { target: "draft-2020-12" }) => JsonSchema>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export type SchemaResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type JsonSchema = Record<string, unknown>;

export type InputOf<S> = S extends Schema<infer Input, unknown> ? Input : Record<string, never>;
export type OutputOf<S> = S extends Schema<unknown, infer Output> ? Output : Record<string, never>;

/** What reset and step answer. */
export interface StepResult<Observation = Record<string, unknown>> {
  observation: Observation;
  /** Null when none was given, which is not the same as 0. */
  reward: number | null;
  done: boolean;
  metadata?: Record<string, unknown>;
}

export interface EpisodeState {
  episode_id: string | null;
  step_count: number;
}

/** The reset arguments that every environment takes. */
export interface ResetArguments {
  seed?: number | undefined;
  episode_id?: string | undefined;
  split?: string | undefined;
  index?: number | undefined;
}

export interface ToolDescription {
  name: string;
  description: string;
  inputSchema: JsonSchema;
}

export type ToolAction =
  { type: "list_tools" } | { type: "call_tool"; tool_name: string; arguments?: Record<string, unknown> };

export interface ListToolsObservation {
  tools: { name: string; description: string; input_schema: JsonSchema }[];
}

export interface ToolOutput {
  /** What the tool returned. */
  data: unknown;
  content: { type: "text"; text: string }[];
  structured_content: Record<string, unknown>;
  is_error: boolean;
}

export interface CallToolObservation {
  tool_name: string;
  result: ToolOutput | null;
  error: {
    error_type: "execution_error" | "invalid_args" | "tool_not_found" | "timeout" | "transport_error";
    message: string;
  } | null;
}

export interface EnvironmentMetadata {
  name: string;
  description: string;
  version: string | null;
  author: string | null;
  documentation_url: string | null;
  readme_content: string | null;
}

export interface EnvironmentSchemas {
  action: JsonSchema;
  observation: JsonSchema;
  state: JsonSchema;
  reset_observation?: JsonSchema;
  /** The arguments of reset. */
  reset?: JsonSchema;
}

export interface ResetContext<Options, Task> {
  /** The caller's seed, or a fresh one. */
  readonly seed: number;
  readonly random: Random;
  readonly episodeId: string;
  /** The reset's other arguments, such as `injected_state`. */
  readonly options: Options;
  /** The one of `tasks` that `split` and `index` name, or else that the seed picks. */
  readonly task: Task;
  /** Registers a cleanup for the next reset or the end of the session. Cleanups run last to first. */
  readonly defer: (cleanUp: () => unknown) => void;
  /** Aborted when time is up or the caller has gone. */
  readonly signal: AbortSignal;
}

export interface EpisodeContext<State> {
  /** What reset returned. Change it in place. Only the fields of `publicState` ever leave the server. */
  readonly state: State;
  readonly random: Random;
  /** The steps of this episode, the current one included. */
  readonly stepCount: number;
  /** Aborted when time is up or the caller has gone. */
  readonly signal: AbortSignal;
}

export interface StepContext<State, Action> extends EpisodeContext<State> {
  readonly action: Action;
}

export interface ToolContext<State, Input> extends EpisodeContext<State> {
  readonly input: Input;
}

export interface Outcome {
  /** Default: 0 for a step, null for a reset. */
  reward?: number | null | undefined;
  done?: boolean | undefined;
  metadata?: Record<string, unknown> | undefined;
}

export interface Tool<State, Input> {
  description: string;
  /** The arguments, as an object. Leave it out for a tool that takes none. */
  input?: Input;
  /** Offers the tool only when the server runs in this mode. */
  mode?: "simulation" | "production";
  /** What it throws goes back to the agent as the tool's error, and the episode goes on. */
  run(context: ToolContext<State, OutputOf<Input>>): ToolOutcome | Promise<ToolOutcome>;
}

export interface ToolOutcome extends Outcome {
  result: unknown;
}

/** An array, or anything else that can give its tasks by position. */
export interface TaskList<Task> {
  readonly length: number;
  at(index: number): Task | undefined;
}
