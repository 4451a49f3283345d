import type { JsonObject } from "../../support/json.js";
import { objectsIn } from "../../support/json.js";
import { type ChatReply, type ChatRequest, ModelError } from "../chat.js";

/** An API that agents speak to the proxy. */
export interface Dialect {
  /** Throws a `ModelError` with status 400 for what cannot be served. */
  read(body: JsonObject): ChatRequest;
  whole(reply: ChatReply, body: JsonObject): JsonObject;
  /** The reply as server-sent events, the closing one included. */
  streamed(reply: ChatReply, body: JsonObject): string;
  error(message: string, status: number): JsonObject;
  errorEvent(message: string, status: number): string;
}

export const badRequest = (message: string): ModelError => new ModelError(message, 400);

/** A server-sent event that is named after its type. */
export const namedEvent = (data: JsonObject): string => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

/** Leaving such a part out would have the model answer a question that it was not asked. */
export const unsupportedPart = (type: unknown): ModelError =>
  badRequest(`A part of type ${type} cannot be passed on: only text, tool use, and images with their data or URL can.`);

export function messagesIn({ messages }: JsonObject): JsonObject[] {
  const valid = objectsIn(messages).filter(({ role }) => typeof role === "string");
  if (Array.isArray(messages) && valid.length === messages.length && valid.length > 0) return valid;
  throw badRequest("messages must be a list of objects that each have a role.");
}

export const numberOrNone = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);
