import { isObject, type JsonObject, objectsIn } from "../../support/json.js";
import type { Api } from "../api.js";
import { type ChatReply, ModelError, type Tokens } from "../chat.js";

/** Sends a chat request in the way that makes one kind of engine report its tokens. */
export type Engine = (api: Api, request: JsonObject, signal: AbortSignal) => Promise<ChatReply & { tokens: Tokens }>;

export class NotCaptured extends ModelError {
  constructor(problem: string) {
    super(`The engine's reply cannot be captured: ${problem}.`);
  }
}

export function idsIn(list: unknown, part: "prompt" | "completion"): number[] {
  if (Array.isArray(list) && list.length > 0 && list.every((id) => Number.isInteger(id) && id >= 0)) return list;
  throw new NotCaptured(`it has no ${part} token ids`);
}

export const logprobEntries = ({ logprobs }: JsonObject): JsonObject[] =>
  objectsIn(isObject(logprobs) && logprobs.content);
