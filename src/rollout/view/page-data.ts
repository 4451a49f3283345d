// What the page holds. Its script imports this too, so nothing here may need Node.

export interface RunCard {
  name: string;
  /** The player, and what it played. */
  about: string;
  figures: { label: string; value: string; detail: string }[];
  bins: { label: string; count: number }[];
  remarks: string[];
}

export type Mark = "passed" | "failed" | "truncated" | "dropped";

// These are lists, and not objects, since there may be hundreds of thousands.

/** `conversation` is its number in the page, or -1 if it was left out. */
export type EpisodeRow = [id: string, reward: number | null, turns: number, marks: Mark[], conversation: number];

/** One run's play of one task. `count` can be more than the episodes that are listed. */
export type Cell = [
  passRate: number | null,
  mean: number | null,
  difficulty: string | null,
  count: number,
  episodes: EpisodeRow[],
];

/** A cell for each run; null where it did not play the task. */
export type TaskRow = [name: string, prompt: string, cells: (Cell | null)[]];

export interface PageData {
  title: string;
  runs: RunCard[];
  tasks: TaskRow[];
  /** What the page leaves out, and why. */
  notes: string[];
}

export interface Entry {
  /** `step` is a call that the transcript does not show, and `log` a program's output. */
  kind: "system" | "environment" | "player" | "step" | "log" | "error";
  title: string;
  text: string;
  reasoning?: string | undefined;
  calls?: { name: string; text: string }[] | undefined;
  images?: string[] | undefined;
  reward?: number | undefined;
}

export interface Conversation {
  /** The reset's arguments, and the limits that it met. */
  facts: string[];
  entries: Entry[];
}

/** Conversations are stored so many to an element, and parsed only when one is opened. */
export const CHUNK_SIZE = 100;
