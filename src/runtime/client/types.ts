import type { Environment, GenericTypes, WireTypes } from "../definition.js";
import type {
  CallToolObservation,
  EnvironmentMetadata,
  EnvironmentSchemas,
  EpisodeState,
  ListToolsObservation,
  ResetArguments,
  StepResult,
  ToolDescription,
} from "../types.js";

export interface ConnectOptions {
  /** A bearer token: the server's own, or a Hugging Face token for a private Space. */
  token?: string | undefined;
  headers?: Record<string, string> | undefined;
  /** Attaches to a session made with `openenv/session/create`. */
  sessionId?: string | undefined;
  /** Default: 10,000. */
  connectTimeoutMs?: number | undefined;
  /** For each reply. When it passes, the connection is closed and the episode is lost. Default: 90,000; 0 is none. */
  timeoutMs?: number | undefined;
  /** An idle connection that misses two pings is closed. Default: 20,000; 0 sends none. */
  pingIntervalMs?: number | undefined;
  /** Default: 100 MiB. */
  maxMessageBytes?: number | undefined;
  /** Aborting it closes the connection, and fails the calls that wait. */
  signal?: AbortSignal | undefined;
}

export type BlockingOptions = Pick<
  ConnectOptions,
  "token" | "headers" | "sessionId" | "connectTimeoutMs" | "timeoutMs"
>;

export type GenericEnvironment = Environment<GenericTypes>;

export type TypesOf<E extends Environment> = NonNullable<E["~types"]>;

export type ToolName<Types extends WireTypes> = keyof Types["tools"] & string;

export type ToolCall<Types extends WireTypes> = {
  [Name in ToolName<Types>]: { type: "call_tool"; tool_name: Name; arguments?: Types["tools"][Name] };
}[ToolName<Types>];

/** One session of an environment. Give it the definition's type, as in `Client<typeof environment>`, or none. */
export interface Client<E extends Environment = GenericEnvironment> extends AsyncDisposable {
  reset(options?: ResetArguments & TypesOf<E>["resetOptions"]): Promise<StepResult<TypesOf<E>["observation"]>>;
  step(action: ToolCall<TypesOf<E>>): Promise<StepResult<CallToolObservation>>;
  step(action: { type: "list_tools" }): Promise<StepResult<ListToolsObservation>>;
  step(action: TypesOf<E>["action"]): Promise<StepResult<TypesOf<E>["observation"]>>;
  state(): Promise<EpisodeState & TypesOf<E>["state"]>;
  listTools(): Promise<ToolDescription[]>;
  /** Calls a tool as an MCP agent does, and returns its value. For a reward, send a `call_tool` action to `step`. */
  callTool<Name extends ToolName<TypesOf<E>>>(name: Name, input?: TypesOf<E>["tools"][Name]): Promise<unknown>;
  schema(): Promise<EnvironmentSchemas>;
  metadata(): Promise<EnvironmentMetadata>;
  /** Ends the session. Safe to repeat. */
  close(): Promise<void>;
}

/** A client whose calls block the thread until they are answered. */
export interface BlockingClient<E extends Environment = GenericEnvironment> extends Disposable {
  reset(options?: ResetArguments & TypesOf<E>["resetOptions"]): StepResult<TypesOf<E>["observation"]>;
  step(action: ToolCall<TypesOf<E>>): StepResult<CallToolObservation>;
  step(action: { type: "list_tools" }): StepResult<ListToolsObservation>;
  step(action: TypesOf<E>["action"]): StepResult<TypesOf<E>["observation"]>;
  state(): EpisodeState & TypesOf<E>["state"];
  listTools(): ToolDescription[];
  callTool<Name extends ToolName<TypesOf<E>>>(name: Name, input?: TypesOf<E>["tools"][Name]): unknown;
  close(): void;
}
