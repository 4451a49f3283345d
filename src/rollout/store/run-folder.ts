import { existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join, parse } from "node:path";
import type { TrainingTrace } from "../../models/capture/trace.js";
import { UsageError } from "../../support/errors.js";
import { writeFileAtomically } from "../../support/files.js";
import { isObject } from "../../support/json.js";
import type { WorkOptions } from "../../support/progress.js";
import type { EpisodeRecord } from "../record.js";
import type { Schedule } from "../schedule.js";
import type { Outcome } from "../summary.js";
import { Journal } from "./journal.js";
import { lockFolder } from "./lock.js";
import { differences, type Metadata, readMetadata } from "./metadata.js";
import { outcomeOf, TRACES, traceFile } from "./outcome.js";
import { FORMAT_VERSION } from "./version.js";

export const RESULTS = "results.jsonl";
export const METADATA = "metadata.json";
const DROPPED = "dropped.jsonl";

export interface FolderOptions extends WorkOptions {
  metadata: Metadata;
  schedule: Schedule;
  resume: boolean;
  /** Takes secrets out of a text. */
  redact(text: string): string;
}

/** A run's output. An episode exists once its line is written, so a kill at any moment loses or doubles none. */
export class RunFolder implements AsyncDisposable {
  /** Every stored episode, kept or dropped, by id. */
  readonly outcomes = new Map<string, Outcome>();
  readonly #results: Journal;
  readonly #dropped: Journal;

  private constructor(
    readonly path: string,
    private readonly options: FolderOptions,
    private readonly lock: AsyncDisposable,
  ) {
    this.#results = new Journal(join(path, RESULTS));
    this.#dropped = new Journal(join(path, DROPPED));
  }

  /** Locks the folder, and reads what it holds. Nothing in it changes before `begin`. */
  static async open(path: string, options: FolderOptions): Promise<RunFolder> {
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) {
      throw new UsageError(`--output-dir ${path} is a file.`, "Name a folder, new or not.");
    }
    mkdirSync(path, { recursive: true });
    const folder = new RunFolder(path, options, await lockFolder(path));
    try {
      if (options.resume) await folder.#load();
      return folder;
    } catch (error) {
      await folder[Symbol.asyncDispose]();
      throw error;
    }
  }

  async begin(): Promise<void> {
    const { resume, metadata, onProgress } = this.options;
    if (!resume) this.#setAside();
    for (const journal of [this.#results, this.#dropped]) {
      if (!journal.fix()) continue;
      onProgress?.({
        kind: "warning",
        text: `The last line of ${journal.path} was cut short. Its episode is played again.`,
      });
    }
    await writeFileAtomically(join(this.path, METADATA), `${this.#json(metadata, 2)}\n`);
  }

  /** The trace goes first, so that no line names one that is not there. */
  async store(record: EpisodeRecord, trace?: TrainingTrace): Promise<void> {
    const isDropped = record.extra.dropped !== undefined;
    const file = trace && !isDropped ? traceFile(record.episode_id) : undefined;
    if (file) {
      mkdirSync(join(this.path, TRACES), { recursive: true });
      await writeFileAtomically(join(this.path, file), `${this.#json(trace)}\n`);
    }
    const line = {
      ...record,
      artifacts: { ...record.artifacts, training_trace: file },
      extra: { format_version: FORMAT_VERSION, ...record.extra },
    };
    const journal = isDropped ? this.#dropped : this.#results;
    journal.append(this.#json(line));
    this.outcomes.set(record.episode_id, outcomeOf(line, isDropped, journal.path));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.lock[Symbol.asyncDispose]();
  }

  /** Half a surrogate pair is valid in JSON, but the loaders of datasets refuse the whole file for it. */
  #json(value: unknown, indent?: number): string {
    const clean = (text: string): string => this.options.redact(text).replace(/\p{Cs}/gu, "\ufffd");
    const replacer = (_: string, item: unknown): unknown => {
      if (typeof item === "string") return clean(item);
      return isObject(item)
        ? Object.fromEntries(Object.entries(item).map(([key, inner]) => [clean(key), inner]))
        : item;
    };
    return JSON.stringify(value, replacer, indent);
  }

  async #load(): Promise<void> {
    // First, since the lines of a later version may not read as episodes at all.
    const stored = readMetadata(join(this.path, METADATA));
    for (const journal of [this.#results, this.#dropped]) {
      await journal.read((id, record, place) => {
        const outcome = outcomeOf(record, journal === this.#dropped, place);
        if (!this.outcomes.has(id)) this.outcomes.set(id, outcome);
      });
    }
    if (this.outcomes.size === 0) return;
    const current = JSON.parse(this.#json(this.options.metadata));
    const changes = [...(stored ? differences(stored, current) : []), ...this.#changedAssignment()];
    if (changes.length > 0) {
      throw new UsageError(
        [`${this.path} holds a run with other settings:`, ...changes].join("\n  "),
        "Give the same settings to go on with it, another --output-dir, or --no-resume to set it aside.",
      );
    }
    if (stored) return;
    const text = `${this.path} has no ${METADATA}, so its episodes are taken to have these settings.`;
    this.options.onProgress?.({ kind: "warning", text });
  }

  #changedAssignment(): string[] {
    const { schedule } = this.options;
    for (const [id, { seed }] of this.outcomes) {
      const planned = schedule.at(Number(/\d+$/.exec(id)?.[0] ?? 0));
      if (planned.id !== id || seed === undefined || seed === planned.seed) continue;
      return [`the seed of ${id} was ${seed}, and is now ${planned.seed}`];
    }
    return [];
  }

  /** The metadata goes last: until then, what is left is still the old run. */
  #setAside(): void {
    const present = [RESULTS, DROPPED, TRACES, METADATA].filter((name) => existsSync(join(this.path, name)));
    const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
    const backupOf = (file: string, mark: string): string =>
      join(this.path, `${parse(file).name}.${mark}.bak${parse(file).ext}`);
    let mark = time;
    for (let number = 1; present.some((file) => existsSync(backupOf(file, mark))); number++) mark = `${time}.${number}`;
    for (const file of present) renameSync(join(this.path, file), backupOf(file, mark));
    if (present[0])
      this.options.onProgress?.({
        kind: "note",
        text: `The earlier run is set aside as ${backupOf(present[0], mark)}.`,
      });
  }
}
