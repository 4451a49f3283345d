import { assistantMessage, toolCall } from "../../models/chat.js";
import { OpenEnvError } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import type { Episode } from "../episode.js";

export interface Player {
  /** Returns when the episode is over or the player has stopped. Throws if either failed. */
  play(episode: Episode): Promise<void>;
  /** Sent with every reset. */
  readonly resetOptions?: JsonObject | undefined;
  close?(): Promise<void>;
}

/** A fault that every later episode would meet too. */
export class Unplayable extends OpenEnvError {}

export interface Move {
  name: string;
  input: JsonObject;
  /** The step to send, where the player chose that and not a tool. */
  action?: JsonObject;
}

/** Plays a program's moves, and writes them down as a model's would be. */
export async function playMoves(
  episode: Episode,
  maxTurns: number,
  choose: () => Move | undefined | Promise<Move | undefined>,
): Promise<void> {
  while (!episode.done && episode.turns < maxTurns) {
    const move = await choose();
    if (!move) return;
    const { name, input, action } = move;
    const id = `call_${episode.turns++}`;
    episode.messages.push(assistantMessage("", [toolCall(id, name, input)]));
    const { text } = await (action ? episode.step(name, input, action) : episode.call(name, input));
    episode.messages.push({ role: "tool", tool_call_id: id, name, content: text });
  }
  episode.truncated = !episode.done;
}
