import { EnvironmentError } from "../runtime/errors.js";
import { OpenEnvError } from "../support/errors.js";
import { withPlaceAndLog } from "../support/fault-text.js";
import type { CollectOptions } from "./options.js";
import { modelFor, playerFor } from "./players/choose.js";
import { redactorFor } from "./redaction.js";
import { Referee } from "./referee.js";
import { playPending } from "./run.js";
import { type Schedule, scheduleOf } from "./schedule.js";
import { type Settings, settingsFrom } from "./settings.js";
import { metadataOf } from "./store/metadata.js";
import { RunFolder } from "./store/run-folder.js";
import { type Outcome, type RewardSummary, summarise } from "./summary.js";
import { describeTarget } from "./targets/describe.js";
import { findTarget } from "./targets/find.js";

/** The counts cover the whole run, what earlier commands played of it included. */
export interface Collection {
  output_dir: string;
  eval: boolean;
  requested: number;
  /** Played by this call. */
  played: number;
  /** In `results.jsonl`. */
  kept: number;
  /** In `dropped.jsonl`. */
  dropped: number;
  /** An evaluation keeps these. Otherwise they are not stored, and the next run plays them again. */
  failed: number;
  /** Ended with no reward, and without a failure. */
  unscored: number;
  /** Stopped by a limit. */
  truncated: number;
  /** Null if no episode has a reward. */
  reward: RewardSummary | null;
  dataset_url: string | null;
}

function outcomesIn(folder: RunFolder, schedule: Schedule): Outcome[] {
  return Array.from(
    { length: schedule.total },
    (_, number) => folder.outcomes.get(schedule.at(number).id) ?? [],
  ).flat();
}

async function run(name: string, settings: Settings, redact: (text: string) => string): Promise<Collection> {
  const { outputDir, resume, passReward, eval: isEval, signal, onProgress } = settings;
  // What can be wrong with the Hub's token or the model shows before any episode is paid for.
  const dataset =
    settings.pushToHub === undefined
      ? undefined
      : await (await import("./dataset.js")).openDataset(settings.pushToHub, settings);
  const model = await modelFor(settings);
  await using target = await findTarget(name, settings);
  const schedule = scheduleOf(settings, await target.tasks());
  const metadata = metadataOf(target, settings, schedule.total);
  await using folder = await RunFolder.open(outputDir, { metadata, schedule, resume, redact, onProgress });

  const stored = outcomesIn(folder, schedule).length;
  let played = 0;
  if (stored === schedule.total) await folder.begin();
  else {
    const player = await playerFor(target, model, settings);
    try {
      const referee = new Referee(target, await describeTarget(target, signal), player, settings);
      await folder.begin();
      played = await playPending({ referee, folder, schedule, settings, redact }, stored);
    } finally {
      await player.close?.();
    }
  }

  const outcomes = outcomesIn(folder, schedule);
  const count = (test: (outcome: Outcome) => boolean): number => outcomes.filter(test).length;
  const manifest = target.pkg?.declaration === "valid" ? target.pkg.manifest : undefined;
  const kept = count(({ dropped }) => !dropped);
  return {
    output_dir: outputDir,
    eval: isEval,
    requested: schedule.total,
    played,
    kept,
    dropped: outcomes.length - kept,
    failed: schedule.total - count(({ failed }) => !failed),
    unscored: count(({ reward, failed }) => reward === null && !failed),
    truncated: count(({ truncated }) => truncated),
    reward: summarise(outcomes, { manifest, passReward, isEval }),
    dataset_url: (await dataset?.push(folder)) ?? null,
  };
}

/**
 * Plays episodes of an environment into a folder, or goes on with the run that the folder holds. `target` is a
 * package's folder, a ready-made environment, an image, a URL, a Space, or a folder of Harbor tasks.
 */
export async function collect(target: string, options: CollectOptions): Promise<Collection> {
  const redact = redactorFor(options.env);
  try {
    return await run(target, settingsFrom(options), redact);
  } catch (error) {
    options.signal?.throwIfAborted();
    const worded =
      error instanceof EnvironmentError ? new OpenEnvError(error.message, { cause: error }) : withPlaceAndLog(error);
    // A server's refusal or its log may quote what it was handed.
    if (worded instanceof OpenEnvError) worded.message = redact(worded.message);
    throw worded;
  }
}
