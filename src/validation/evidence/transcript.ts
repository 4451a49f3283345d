import type { Connection, Exchange } from "../../play/wire/connection.js";
import type { JsonObject } from "../../support/json.js";
import type { Transcript } from "../report.js";

/** Goes on with an episode until `done`, asking for the state after each step. `exchanges` grows as it goes. */
export async function playSteps(
  connection: Connection,
  actions: unknown[],
  exchanges: Exchange[],
): Promise<Exchange[]> {
  for (const action of actions) {
    if (resultsOf(exchanges).at(-1)?.data.done === true) break;
    exchanges.push(await connection.step(action));
    exchanges.push(await connection.state());
  }
  return exchanges;
}

/** The same from a reset, whose state is asked for too. */
export async function playActions(
  connection: Connection,
  reset: JsonObject,
  actions: unknown[],
  exchanges: Exchange[] = [],
): Promise<Exchange[]> {
  exchanges.push(await connection.reset(reset));
  exchanges.push(await connection.state());
  return playSteps(connection, actions, exchanges);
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
