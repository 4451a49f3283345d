import type { JsonObject } from "../../support/json.js";
import type { Transcript } from "../report.js";
import type { Connection, Exchange } from "./connection.js";

/** Plays actions until `done`, asking for the state after the reset and after each step. `exchanges` grows as it goes. */
export async function playActions(
  connection: Connection,
  reset: JsonObject,
  actions: unknown[],
  exchanges: Exchange[] = [],
): Promise<Exchange[]> {
  let result = await connection.reset(reset);
  exchanges.push(result);
  exchanges.push(await connection.state());
  for (const action of actions) {
    if (result.data.done === true) break;
    result = await connection.step(action);
    exchanges.push(result);
    exchanges.push(await connection.state());
  }
  return exchanges;
}

/** The resets and steps of an episode, without its states. */
export const resultsOf = (exchanges: Exchange[]): Exchange[] =>
  exchanges.filter(({ request }) => request.type !== "state");

export const stepsOf = (exchanges: Exchange[]): Exchange[] =>
  exchanges.filter(({ request }) => request.type === "step");

export const transcriptOf = (player: string, seed: number, exchanges: Exchange[]): Transcript => ({
  player,
  seed,
  turns: resultsOf(exchanges).map(({ request, data: { observation, reward, done } }) => ({
    ...(request.type === "step" && { action: request.data }),
    observation,
    reward,
    done,
  })),
});
