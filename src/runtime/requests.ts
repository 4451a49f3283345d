import { randomInt, randomUUID } from "node:crypto";
import type { Blueprint } from "./blueprint.js";
import type { EpisodeSetup } from "./episode.js";
import { seededRandom } from "./random.js";
import { invalidField, parse, parseStrictly, type Shape } from "./schema.js";
import { after, type JsonObject, type MaybePromise } from "./values.js";

const LONGEST_EPISODE_ID = 255;

/** Checks a reset's arguments. Python clients send null for what they leave out. */
export function parseReset({ shapes, tasks }: Blueprint, data: JsonObject): MaybePromise<EpisodeSetup> {
  const { seed: givenSeed, episode_id: givenId, ...rest } = data;
  const seed = givenSeed ?? randomInt(2 ** 32);
  const episodeId = givenId ?? randomUUID();
  if (typeof seed !== "number" || !Number.isInteger(seed) || seed < 0) {
    throw invalidField("reset", "seed", "a whole number from 0", seed);
  }
  if (typeof episodeId !== "string" || episodeId.length > LONGEST_EPISODE_ID) {
    throw invalidField("reset", "episode_id", `text of at most ${LONGEST_EPISODE_ID} characters`, episodeId);
  }
  const random = seededRandom(seed);
  const { split, index, ...withoutCoordinates } = rest;
  const task = tasks?.choose(split, index, random);
  const given = tasks ? withoutCoordinates : rest;
  // Trainers pass whole dataset rows to reset, so keys that the schema does not name are the schema's business.
  const options = shapes.resetOptions ? parse(shapes.resetOptions.schema, "reset", given) : given;
  return after(options, (parsed) => ({ episodeId, seed, random, options: parsed, task }));
}

/** The reference's typed clients add `metadata` to every action. */
export function parseAction(shape: Shape, data: JsonObject): MaybePromise<unknown> {
  if (data.metadata === undefined || shape.declaresMetadata) return parseStrictly(shape, "action", data);
  const { metadata: _metadata, ...action } = data;
  return parseStrictly(shape, "action", action);
}
