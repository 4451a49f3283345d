import type { StepResult } from "../../runtime/types.js";
import type { JsonObject } from "../../support/json.js";
import { isObject, showValue, tableAt } from "../../support/json.js";
import { rewardOf } from "../score.js";
import { WireFault } from "../wire/fault.js";

/** A result as a trainer's client reads it. Throws `WireFault` where that client would. */
export function stepResultOf(data: JsonObject): StepResult {
  const { observation, reward = null, done = false } = data;
  const malformed = (problem: string): WireFault =>
    new WireFault("malformed", `The server's reply does not follow the protocol: ${problem}.`);
  if (!isObject(observation)) throw malformed(`the observation is ${showValue(observation)}, not an object`);
  if (reward !== null && typeof reward !== "number" && typeof reward !== "boolean")
    throw malformed(`the reward is ${showValue(reward)}, not a number`);
  if (typeof done !== "boolean") throw malformed(`done is ${showValue(done)}, not true or false`);
  const metadata = tableAt(data.metadata ?? observation.metadata);
  return { observation, reward: rewardOf(data) ?? null, done, ...(Object.keys(metadata).length > 0 && { metadata }) };
}
