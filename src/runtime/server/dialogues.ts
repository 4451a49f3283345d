import { EnvironmentError, errorData, messageOf } from "../errors.js";
import { expectObject, invalid, refuseUnknownKeys } from "../schema.js";
import { after, attempt, type JsonObject, type MaybePromise, quote } from "../values.js";
import { answerRpc, answerRpcText, type McpCaller, rpcRefusal } from "./mcp.js";
import type { Sessions, Slot } from "./sessions.js";
import { Telemetry } from "./telemetry.js";

/** The answer to a frame that asks to close the socket. */
export const GOODBYE = Symbol("goodbye");

export type Answer = string | undefined | typeof GOODBYE;

/** What is said on one socket, apart from how it travels. `answer` never fails. */
export interface Dialogue {
  answer(text: string): MaybePromise<Answer>;
}

export interface Protocol {
  start(slot: Slot, sessions: Sessions): Dialogue;
  /** The frame that tells a peer why it is turned away. */
  refusal(error: unknown): string;
}

const FRAME_KEYS = ["type", "data"];

const frame = (type: string, data: unknown): string => JSON.stringify({ type, data });
const errorFrame = (error: unknown): string => frame("error", errorData(error));

function parseFrame(text: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new EnvironmentError("INVALID_JSON", `Invalid JSON: ${messageOf(error)}`);
  }
  return expectObject("message", value);
}

const unknownType = (type: unknown): EnvironmentError =>
  new EnvironmentError("UNKNOWN_TYPE", `Unknown message type: ${quote(type)}. Send reset, step, state, mcp or close.`);

class EpisodeDialogue implements Dialogue, McpCaller {
  readonly slot: Slot;
  standard = false;
  readonly #sessions: Sessions;
  #telemetry: Telemetry | undefined;
  #played = false;

  constructor(slot: Slot, sessions: Sessions) {
    this.slot = slot;
    this.#sessions = sessions;
  }

  answer(text: string): MaybePromise<Answer> {
    return attempt(() => this.#dispatch(text), errorFrame);
  }

  #dispatch(text: string): MaybePromise<Answer> {
    const message = parseFrame(text);
    const { type, data } = message;
    switch (type) {
      case "step":
      case "reset":
      case "state": {
        const telemetry = this.#telemetry;
        if (!telemetry) return this.#play(message);
        return after(
          attempt(() => this.#play(message), errorFrame),
          (reply) => {
            telemetry.record(type, text, reply);
            return reply;
          },
        );
      }
      case "close":
        return GOODBYE;
      case "mcp":
        // Every frame gets a reply here, a notification too: clients pair replies by their order.
        return answerRpc(data, this, this.#sessions).then((reply) =>
          frame("mcp", reply ?? { jsonrpc: "2.0", id: null, result: {} }),
        );
      case "validation_open":
        return frame(type, this.#openTelemetry(data).greeting());
      case "validation_read":
        if (!this.#telemetry) throw unknownType(type);
        return frame("validation", this.#telemetry.read(data));
      default:
        throw unknownType(type);
    }
  }

  #play(message: JsonObject): MaybePromise<string> {
    const { type, data } = message;
    const { session } = this.slot;
    if (this.#sessions.settings.mode === "production") {
      throw new EnvironmentError(
        "SESSION_ERROR",
        `This server is in production mode: it offers tools, and no ${type}.`,
      );
    }
    refuseUnknownKeys("message", message, FRAME_KEYS);
    this.#played = true;
    if (type === "step") return after(session.step(data), this.#observationFrame);
    if (type === "reset") return after(session.reset(data ?? {}), this.#observationFrame);
    return after(session.state(), (state) => frame("state", state));
  }

  readonly #observationFrame = (result: unknown): string => {
    try {
      return frame("observation", result);
    } catch (error) {
      this.#sessions.settings.report("writing an observation as JSON", error);
      throw error;
    }
  };

  #openTelemetry(request: unknown): Telemetry {
    const token = this.#sessions.settings.validationToken;
    if (token === undefined) throw unknownType("validation_open");
    if (this.#played || this.#telemetry || this.slot.outlivesSocket) {
      const msg = "send it once, on a new session, before any reset";
      throw invalid("validation_open", [{ type: "value_error", loc: [], msg }]);
    }
    this.#telemetry = new Telemetry(this.slot.session, request, token);
    return this.#telemetry;
  }
}

/** The frames of `/ws`. */
export const EPISODE_PROTOCOL: Protocol = {
  start: (slot, sessions) => new EpisodeDialogue(slot, sessions),
  refusal: errorFrame,
};

/** The bare JSON-RPC of the `/mcp` socket. */
export const MCP_PROTOCOL: Protocol = {
  start(slot, sessions) {
    const caller: McpCaller = { slot, standard: false };
    return {
      answer: (text) =>
        answerRpcText(text, caller, sessions)
          .then((reply) => reply && JSON.stringify(reply))
          .catch(MCP_PROTOCOL.refusal),
    };
  },
  refusal: (error) => JSON.stringify(rpcRefusal(error)),
};
