import { type ChatMessage, type Content, contentOf, imagesOf, textOf } from "../models/chat.js";
import type { JsonObject } from "../support/json.js";
import { plural } from "../support/text.js";

// All in characters, for one episode. Its line must fit in a string, and several episodes in memory.
const SHOWN_TEXT = 16 * 1024 ** 2;
const STORED_OBSERVATIONS = 32 * 1024 ** 2;
/** Model APIs refuse a request of over 32 MB. */
const SHOWN_IMAGES = 24 * 1024 ** 2;
/** This much of an observation is kept, however many came before. */
const ALWAYS_KEPT = 16_000;

export function cutInMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2);
  const cut = `${text.slice(0, half)}\n[${text.length - 2 * half} characters left out]\n${text.slice(-half)}`;
  // A copy frees the long text, and replaces the half of a surrogate pair that model servers would refuse.
  return Buffer.from(cut).toString();
}

/** Keeps one episode to a size that can be sent and stored. */
export class SizeLimits {
  /** Whether anything was left out. */
  wereReached = false;
  #textLeft = SHOWN_TEXT;
  #observationsLeft = STORED_OBSERVATIONS;

  /** What the player is shown of a result. */
  shown(content: Content): Content {
    const text = textOf(content);
    const room = Math.max(this.#textLeft, ALWAYS_KEPT);
    this.#textLeft -= text.length;
    if (text.length <= room) return content;
    this.wereReached = true;
    return contentOf(cutInMiddle(text, room), imagesOf(content));
  }

  /** What the tool trace keeps of an observation or a state. */
  stored(value: JsonObject | null): JsonObject | null {
    const { length } = JSON.stringify(value);
    if (length > Math.max(this.#observationsLeft, ALWAYS_KEPT)) {
      this.wereReached = true;
      return { omitted_characters: length };
    }
    this.#observationsLeft -= length;
    return value;
  }

  /** The oldest images give way to the newest. */
  withLatestImages(messages: ChatMessage[]): ChatMessage[] {
    let size = 0;
    const kept = messages.toReversed().map((message, age) => {
      const images = imagesOf(message.content);
      for (const { length } of images) size += length;
      if (images.length === 0 || size <= SHOWN_IMAGES || age === 0) return message;
      this.wereReached = true;
      return { ...message, content: `${textOf(message.content)}\n[${plural(images.length, "image")} left out]` };
    });
    return kept.reverse();
  }
}
