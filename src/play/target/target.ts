import type { JsonObject } from "../../support/json.js";
import type { HttpApi } from "../session/http-api.js";
import type { Session, ToolListing } from "../session/session.js";
import type { TaskList } from "../tasks.js";
import type { WireFault } from "../wire/fault.js";

/** What an environment says of itself. */
export interface Description {
  protocol: "ws" | "http" | "harbor";
  /** The JSON Schemas under `action`, `observation` and `state`, as far as they are known. */
  schema: JsonObject;
  metadata: JsonObject;
  tools: ToolListing["tools"];
  /** For a server that is played over HTTP. */
  http?: HttpApi | undefined;
  /** What it lacks of the protocol, and is played without. */
  lacks: { socket?: WireFault | undefined; schema?: WireFault | undefined; health?: WireFault | undefined };
}

export interface SessionRequest {
  /** A session that has played nothing yet. */
  fresh?: boolean | undefined;
  /** The same, on a server that serves no other meanwhile. */
  alone?: boolean | undefined;
  /** The work may be done again, alone, if its server breaks while it serves others too. */
  isRepeatable?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** What has been shown not to change an episode. */
export interface Sharing {
  /** Other sessions on its server. */
  sessions: boolean;
  /** Earlier episodes in its session. */
  resets: boolean;
}

/** Something to play. Nothing is built or started until it is needed. */
export interface Target extends AsyncDisposable {
  /** How many sessions are worth asking for at once. */
  readonly capacity: number;
  describe(): Promise<Description>;
  tasks(): Promise<TaskList>;
  /** Lends a session for some work. A fault on the wire comes back with what the sandbox knows of it. */
  withSession<T>(work: (session: Session) => Promise<T>, request?: SessionRequest): Promise<T>;
  /** Until this is called, each episode has a new session and a server to itself. */
  share?(sharing: Sharing): void;
}
