import { compile } from "./blueprint.js";
import type { Definition, Environment } from "./definition.js";
import type { InputOf, OutputOf, Schema } from "./types.js";

/**
 * Defines an environment. Its types, its JSON Schemas and its server all follow from this one definition.
 *
 * @example
 * export default defineEnvironment({
 *   name: "coin",
 *   action: z.object({ call: z.enum(["heads", "tails"]) }),
 *   observation: z.object({ text: z.string() }),
 *   reset: ({ random }) => ({ state: { side: random.pick(["heads", "tails"]) }, observation: { text: "Call it." } }),
 *   step: ({ state, action }) => ({ observation: { text: state.side }, reward: +(action.call === state.side), done: true }),
 * });
 */
export function defineEnvironment<
  Action extends Schema = Schema<never>,
  Observation extends Schema = Schema<Record<string, never>>,
  Options extends Schema = Schema<Record<string, unknown>>,
  PublicState extends Schema = Schema<Record<never, never>>,
  State = undefined,
  Task = undefined,
  Tools = Record<never, never>,
>(
  definition: Definition<Action, Observation, Options, PublicState, State, Task, Tools>,
): Environment<{
  action: InputOf<Action>;
  observation: OutputOf<Observation>;
  resetOptions: InputOf<Options>;
  state: OutputOf<PublicState>;
  tools: { [Name in keyof Tools]: InputOf<Tools[Name]> };
}> {
  return compile(definition as Parameters<typeof compile>[0]);
}
