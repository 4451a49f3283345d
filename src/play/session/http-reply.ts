import type { JsonObject } from "../../support/json.js";
import { isObject, tableAt } from "../../support/json.js";

/** The keys that hold a step's reward, where a server sends it with its parts, the likeliest first. */
const REWARD_KEYS = [/^(reward|value)$/i, /^step_?(score|reward)$/i, /^(total|final|overall)/i, /^score$/i];

/** Where no part is plainly the reward, the object stays as it is: a guess would make every verdict a guess. */
function rewardIn(value: unknown): unknown {
  if (!isObject(value)) return value;
  const numbers = Object.entries(value).filter(([, part]) => typeof part === "number");
  const named = REWARD_KEYS.flatMap((pattern) => numbers.filter(([key]) => pattern.test(key)));
  const likely = numbers.filter(([key]) => /score|reward/i.test(key));
  const [found] = named.length > 0 ? named : ([likely, numbers].find(({ length }) => length === 1) ?? []);
  return found ? found[1] : value;
}

/** Gym's tuples: a reset's `[observation, info]`, and a step's of four or five. */
function fromTuple(reply: unknown[]): JsonObject | undefined {
  const [observation, second, ...rest] = reply;
  if (reply.length === 2 && isObject(second)) return { observation, reward: null, done: false, info: second };
  if (typeof rest[0] !== "boolean") return undefined;
  return { observation, reward: rewardIn(second), done: rest.includes(true), info: rest.find(isObject) };
}

function fromObject(reply: JsonObject): JsonObject {
  const { reward, done, terminated, truncated, ...rest } = reply;
  const isEnvelope = Object.keys(rest).every((key) => ["state", "next_state", "info"].includes(key));
  const key = ["observation", "obs", ...(isEnvelope ? ["next_state", "state"] : [])].find((name) => name in rest);
  const { [key ?? ""]: inner, ...others } = rest;
  // The reference's observations carry both, and some servers copy that.
  const carried = key ? tableAt(inner) : {};
  const isOver = done ?? (terminated || truncated || carried.done);
  return {
    ...(key ? { observation: inner, ...others } : { observation: rest }),
    reward: rewardIn(reward ?? carried.reward ?? null),
    done: isOver ?? false,
  };
}

/** A reply to a reset or a step, as `/ws` would have given it. */
export function resultOf(reply: unknown): JsonObject {
  const parts = Array.isArray(reply) ? fromTuple(reply) : isObject(reply) ? fromObject(reply) : undefined;
  const result = parts ?? { observation: reply, reward: null, done: false };
  return isObject(result.observation) ? result : { ...result, observation: { value: result.observation } };
}

/** The words of a refusal that came with status 200. An observation may have an `error` too, but has more besides. */
export function errorIn(reply: unknown): string | undefined {
  const { error, status, success, message, detail, ...rest } = tableAt(reply);
  return typeof error === "string" && error && Object.keys(rest).length === 0 ? error : undefined;
}
