import { textOf } from "../../models/chat.js";
import type { StoredEpisode } from "../../play/stored-run/episode.js";
import type { Outcome } from "../../play/stored-run/outcome.js";
import type { StoredRun } from "../../play/stored-run/run.js";
import type { Scoring, TaskResult } from "../../play/stored-run/task-results.js";
import { nameOf, passes, taskResults } from "../../play/stored-run/task-results.js";
import type { WorkOptions } from "../../support/progress.js";
import { withProgress } from "../../support/progress.js";
import { plural, printable, truncate } from "../../support/text.js";
import { conversationIn } from "./conversation.js";
import type { Mark } from "./page-data.js";
import { priorityOf, type Sample } from "./sample.js";

const PROMPT_LENGTH = 100;
/** How much of what all prompts share may precede the part that differs. */
const PROMPT_LEAD = 50;
const PROGRESS_EVERY = 1000;

/** What stays in memory of each episode. */
export interface Listed extends Outcome {
  turns: number;
  marks: Mark[];
}

export interface ReadRun {
  run: StoredRun;
  results: TaskResult<Listed>[];
  /** A glimpse of each task's first message, by the task's key. */
  prompts: Map<string, string>;
}

export interface Reading extends WorkOptions {
  /** Gets each conversation, as JSON. */
  sample: Sample<Listed>;
  /** The names of the tasks that are wanted; all if undefined. */
  only: Set<string> | undefined;
}

/** Prompts open alike, so this starts at the line where `text` departs from another. */
function glimpse(text: string, other: string): string {
  let shared = 0;
  while (shared < text.length && text[shared] === other[shared]) shared++;
  const line = text.lastIndexOf("\n", shared - 1) + 1;
  const from = Math.max(line, shared - PROMPT_LEAD);
  const part = `${from > line ? "…" : ""}${text.slice(from, from + 2 * PROMPT_LENGTH)}`.replace(/\s+/g, " ").trim();
  // A copy, since a slice would keep the whole text in memory.
  return Buffer.from(printable(truncate(part, PROMPT_LENGTH))).toString();
}

/** Tasks that all open with the same text get no glimpse. */
function promptCollector(prompts: Map<string, string>): (key: string, text: string) => void {
  let first: { key: string; text: string } | undefined;
  return (key, text) => {
    if (!text || prompts.has(key)) return;
    first ??= { key, text };
    if (key === first.key || text === first.text) return;
    prompts.set(key, glimpse(text, first.text));
    if (!prompts.has(first.key)) prompts.set(first.key, glimpse(first.text, text));
  };
}

function listed(episode: StoredEpisode, scoring: Scoring): Listed {
  const { id, task, key, taskName, seed, reward, dropped, failed, truncated, truncatedBy, shortened, turns } = episode;
  const flags = { passed: passes(episode, scoring), failed, truncated, dropped };
  const marks = (Object.keys(flags) as Mark[]).filter((mark) => flags[mark]);
  return { id, task, key, taskName, seed, reward, dropped, failed, truncated, truncatedBy, shortened, turns, marks };
}

/** Goes through a run once, and holds no more of its text than the sample keeps. */
export async function readRun(run: StoredRun, { sample, only, ...work }: Reading): Promise<ReadRun> {
  const task = `Reading ${run.folder}`;
  const episodes: Listed[] = [];
  const prompts = new Map<string, string>();
  const addPrompt = promptCollector(prompts);
  const [kinds, tasks] = [new Map<string, number>(), new Map<string, number>()];
  const earlier = (counts: Map<string, number>, key: string): number => {
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count;
  };
  await withProgress(work, task, async () => {
    for await (const episode of run.episodes(work)) {
      const light = listed(episode, run.scoring);
      if (episodes.push(light) % PROGRESS_EVERY === 0) {
        work.onProgress?.({ kind: "detail", task, text: plural(episodes.length, "episode") });
      }
      const { key } = episode;
      addPrompt(key, textOf(episode.messages.find(({ role }) => role === "user")?.content));
      if (only && !only.has(nameOf(episode))) continue;
      const priority = priorityOf(key, earlier(kinds, light.marks.join()), earlier(tasks, key));
      sample.offer(priority, light, () => JSON.stringify(conversationIn(episode, run)));
    }
  });
  return { run, results: taskResults(episodes, run.scoring), prompts };
}
