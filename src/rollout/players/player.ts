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

/** Whether the player may take another turn. If only the limit forbids it, the episode is marked. */
export function mayGoOn(episode: Episode, maxTurns = episode.presentation.maxTurns): boolean {
  if (episode.done) return false;
  if (episode.turns >= maxTurns) episode.truncatedBy.add("turns");
  return episode.turns < maxTurns;
}

/** Plays a program's moves, and writes them down as a model's would be. */
export async function playMoves(
  episode: Episode,
  maxTurns: number | undefined,
  choose: () => Move | undefined | Promise<Move | undefined>,
): Promise<void> {
  const { textField } = episode.presentation;
  while (mayGoOn(episode, maxTurns)) {
    const move = await choose();
    if (!move) return;
    const { name, input, action } = move;
    const text = textField && input[textField.key];
    const call = typeof text === "string" ? undefined : toolCall(`call_${episode.turns}`, name, input);
    episode.turns++;
    episode.messages.push(call ? assistantMessage("", [call]) : assistantMessage(String(text), []));
    episode.tell(await (action ? episode.step(name, input, action) : episode.call(name, input)), call);
  }
}
