import type { Random } from "../../runtime/random.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { alternativesOf, boundIn, propertiesOf, requiredOf } from "./schema.js";

const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];
/** How far a value may go where its schema sets no bound. */
const REACH = { number: 100, text: 8, list: 3 };
const MAX_LENGTH = 10_000;

function lengthWithin(least: unknown, most: unknown, usual: number, reach: number, random: Random): number {
  const highest = Math.max(Math.floor(Math.min(boundIn(most) ?? MAX_LENGTH, MAX_LENGTH)), 0);
  const lowest = Math.min(Math.max(Math.ceil(boundIn(least) ?? usual), 0), highest);
  return random.int(lowest, Math.min(lowest + reach, highest));
}

function numberFor(schema: JsonObject, isWhole: boolean, random: Random): number {
  const step = boundIn(schema.multipleOf) || (isWhole ? 1 : undefined);
  const nudge = (step ?? 1e-6) / 2;
  const least = boundIn(schema.minimum) ?? (boundIn(schema.exclusiveMinimum) ?? Number.NaN) + nudge;
  const most = boundIn(schema.maximum) ?? (boundIn(schema.exclusiveMaximum) ?? Number.NaN) - nudge;
  const low = Number.isNaN(least) ? (most <= 0 ? most - REACH.number : 0) : least;
  const high = Number.isNaN(most) ? low + REACH.number : most;
  if (!step) return low + random.float() * (high - low);
  const first = Math.ceil(low / step);
  return (first + Math.floor(random.float() * (Math.floor(high / step) - first + 1))) * step;
}

function textFor({ minLength, maxLength }: JsonObject, random: Random): string {
  const length = lengthWithin(minLength, maxLength, 1, REACH.text, random);
  return Array.from({ length }, () => random.pick(LETTERS)).join("");
}

/**
 * A value drawn from a schema with no references. Text is the schema's examples or default, or else random letters:
 * a pattern or a format is the server's to apply.
 */
export function randomValue(schema: unknown, random: Random): unknown {
  const shapes = isObject(schema) ? alternativesOf(schema) : [];
  const own = shapes.length > 1 ? random.pick(shapes) : shapes[0];
  if (!own) return null;
  if ("const" in own) return own.const;
  const listed = [own.enum, own.examples].find((list) => Array.isArray(list) && list.length > 0);
  if (listed) return random.pick(listed as unknown[]);
  const type = random.pick([own.type ?? (own.properties ? "object" : "string")].flat());
  if (type === "integer" || type === "number") return numberFor(own, type === "integer", random);
  if (type === "boolean") return random.chance(0.5);
  if (type === "string") return (own.pattern || own.format) && own.default ? own.default : textFor(own, random);
  if (type === "array") {
    if (Array.isArray(own.prefixItems)) return own.prefixItems.map((item) => randomValue(item, random));
    const length = lengthWithin(own.minItems, own.maxItems, 0, REACH.list, random);
    return Array.from({ length }, () => randomValue(own.items, random));
  }
  if (type !== "object") return null;
  const required = requiredOf(own);
  const present = Object.entries(propertiesOf(own)).filter(([key]) => required.includes(key) || random.chance(0.5));
  return Object.fromEntries(present.map(([key, field]) => [key, randomValue(field, random)]));
}
