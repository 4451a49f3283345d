import type { JsonObject } from "../../support/json.js";
import type { Tool } from "./tools.js";
import { simpleTool } from "./tools.js";

/** The two `FAMILY:VARIANT` names of the reference, with its tools' names and the reset that their servers expect. */
export function familyOf(
  name: string,
  datasetConfig: JsonObject,
): { tools: Tool[]; resetOptions?: JsonObject } | undefined {
  const [, family, variant] = /^(openspiel|reasoning_gym):(\w.*)$/.exec(name) ?? [];
  if (family === "openspiel") {
    const move = { action_id: { type: "integer" } };
    return {
      tools: [simpleTool("play_move", `Plays one of the legal_actions of ${variant}.`, move, { game_name: variant })],
    };
  }
  if (family !== "reasoning_gym") return undefined;
  return {
    tools: [simpleTool("answer", "Gives your final answer.", { answer: { type: "string" } })],
    resetOptions: { dataset_name: variant, dataset_config: datasetConfig, size: 1 },
  };
}
