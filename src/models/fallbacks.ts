import type { JsonObject } from "../support/json.js";
import { type Api, callApi } from "./api.js";
import { ModelError } from "./chat.js";

export type Notify = (text: string) => void;

/** What to send to a model that refuses a parameter. */
export interface Fallback {
  /** Matches the server's refusal. */
  refusal: RegExp;
  change(body: JsonObject): JsonObject;
  /** For the user, where the change alters what was asked for. */
  notice?: string;
}

export const NO_TEMPERATURE: Fallback = {
  refusal: /^(?=.*\btemperature\b).*(unsupported|not support|deprecated)/is,
  change: ({ temperature: _temperature, ...body }) => body,
  notice: "The model takes no temperature, so none is sent.",
};

/** Posts to one route. A fallback that one request needed is applied to all that follow. */
export function routeWithFallbacks(api: Api, path: string, fallbacks: Fallback[], notify?: Notify) {
  const needed = new Set<Fallback>();
  return async function post(body: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const applied = [...needed];
    const changed = applied.reduce((sofar, { change }) => change(sofar), body);
    try {
      return await callApi(api, api.base + path, changed, signal);
    } catch (error) {
      if (!(error instanceof ModelError) || error.status !== 400) throw error;
      const fallback = fallbacks.find((one) => !applied.includes(one) && one.refusal.test(error.message));
      if (!fallback) throw error;
      if (fallback.notice && !needed.has(fallback)) notify?.(`${fallback.notice} ${error.message}`);
      needed.add(fallback);
      return post(body, signal);
    }
  };
}
