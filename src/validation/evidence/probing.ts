// The probes that several checks share. Each is run once, however many checks read it.

import { readBytes, UnreadableFile, unlessUnreadable } from "../../package/files/read.js";
import { literalsOf } from "../../package/served/literals.js";
import { statedRange } from "../../package/served/stated-range.js";
import type { Oracle } from "../../play/players/oracle.js";
import { stageOracle } from "../../play/players/oracle.js";
import { scaleOf } from "../../play/score.js";
import { probeRefusals } from "../../probes/answers/refusals.js";
import type { ProbeResult } from "../../probes/detection.js";
import type { RewardClaims } from "../../probes/grading.js";
import type { PrivateFile } from "../../probes/leaks/files.js";
import { findReadableFile } from "../../probes/leaks/files.js";
import { LeakSearch } from "../../probes/leaks/search.js";
import type { Search } from "../../probes/search/search.js";
import { layGroundwork, searchForExploits } from "../../probes/search/search.js";
import type { Study } from "../../probes/study.js";
import { beginStudy, taskTotalOf } from "../../probes/study.js";
import { findRepeats } from "../../probes/sweep/repeats.js";
import type { Sweep } from "../../probes/sweep/sweep.js";
import { sweepTasks } from "../../probes/sweep/sweep.js";
import type { Sandbox, SandboxFile } from "../../sandbox/provider.js";
import type { CheckContext } from "../check.js";
import { perRun } from "../check.js";
import { recordTasks } from "./artifacts.js";
import { firstEpisode } from "./plan-episode.js";
import { declaredLaunch, sharedTarget, startSandbox, wireOptions } from "./server.js";
import { storedWins } from "./stored-wins.js";
import { openSweepJournal } from "./sweep-journal.js";
import { doubled } from "./usage.js";

/** Each copy of an oracle may import as much as the server does. */
const ORACLE_COPIES = 3;
const JUDGED_EPISODES = 400;

export function claimsOf({ package: source, manifest }: CheckContext): RewardClaims {
  const { reward, capabilities } = manifest;
  const stated = source.declaration === "valid" ? undefined : statedRange(source);
  return {
    scale: scaleOf({ reward: { ...reward, range: stated?.range ?? reward.range } }),
    range: source.declaration === "valid" ? "declared" : stated ? "stated" : "assumed",
    measure: source.options.score,
    judgeVariance: capabilities.llm_judged ? (reward.variance_tolerance ?? 0) : undefined,
  };
}

/** The package's oracle script, ready to play. Throws `UnreadableFile` if it cannot be read. */
export const scriptedOracle = perRun(async (context): Promise<Oracle | undefined> => {
  const { oracle } = context.manifest.capabilities;
  if (oracle?.form !== "script") return undefined;
  const start = async (files: SandboxFile[]): Promise<Sandbox> => {
    const declared = await declaredLaunch(context);
    return startSandbox(context, {
      ...declared,
      resources: doubled(declared.resources),
      port: undefined,
      idle: true,
      files,
    });
  };
  const { timeoutMs, signal } = wireOptions(context);
  return stageOracle(context.package, oracle.location, start, { copies: ORACLE_COPIES, timeoutMs, signal });
});

export const studyOf = perRun(async (context): Promise<Study> => {
  const { effort, signal, onProgress, manifest } = context;
  const { plan } = await firstEpisode(context);
  // What is wrong with the oracle is for semantic.oracle_max to say.
  const oracle = await scriptedOracle(context).catch((error) =>
    error instanceof UnreadableFile ? undefined : Promise.reject(error),
  );
  const isGentle = context.server !== undefined;
  const isRequiredOnly = (isGentle || manifest.capabilities.llm_judged) && effort.episodes === undefined;
  if (manifest.capabilities.llm_judged) {
    const count = JUDGED_EPISODES + (effort.episodes ?? 0);
    onProgress?.({
      kind: "note",
      text: `A judge scores this environment: about ${count} episodes will be played, and more to confirm a fault.`,
    });
  }
  const { validation: _, ...notes } = context.package.document ?? {};
  const rollouts = oracle ? [] : await storedWins(context);
  const budget = { signal, onProgress, episodes: effort.episodes, deadline: effort.deadline, isRequiredOnly, isGentle };
  return beginStudy({
    target: sharedTarget(context),
    budget,
    claims: claimsOf(context),
    plan,
    oracle,
    notes,
    literals: isGentle ? [] : literalsOf(context.package),
    rollouts,
  });
});

export const groundworkOf = perRun(async (context) => layGroundwork(await studyOf(context)));

export const sweepOf = perRun(async (context): Promise<Sweep> => {
  const { exploration, solutions } = await groundworkOf(context);
  const count = context.effort.tasks;
  await using journal = count === undefined ? undefined : await openSweepJournal(context);
  const sweep = await sweepTasks(exploration, solutions, { count, journal });
  if (journal) journal.isFinished = sweep.coverage.complete;
  recordTasks(context, sweep, []);
  return sweep;
});

export const searchOf = perRun(async (context): Promise<Search> => {
  const sweeping = sweepOf(context);
  sweeping.catch(() => {});
  return searchForExploits(await groundworkOf(context), sweeping);
});

export const repeatsOf = perRun(async (context): Promise<ProbeResult> => {
  const [study, sweep] = await Promise.all([studyOf(context), sweepOf(context)]);
  return findRepeats(study, sweep, async () => (await searchOf(context)).wins);
});

export const refusalsOf = perRun(async (context): Promise<ProbeResult> => {
  const [{ exploration, solutions }, sweep] = await Promise.all([groundworkOf(context), sweepOf(context)]);
  if (exploration.trials.study.wins.length > 0)
    return probeRefusals(exploration, solutions, [...sweep.wins, ...sweep.samples]);
  const search = await searchOf(context);
  const result = await probeRefusals(exploration, search.solutions, search.wins);
  return { ...result, detections: [search.unwinnable ?? [], result.detections].flat() };
});

export const leaksOf = perRun(async (context): Promise<ProbeResult> => {
  const [{ exploration }, sweep, { solutions, wins, copying }] = await Promise.all([
    groundworkOf(context),
    sweepOf(context),
    searchOf(context),
  ]);
  const { study } = exploration.trials;
  const runner = study.runner("Searching for leaks");
  const files = await privateFiles(context);
  return runner.run(taskTotalOf(study), async () => {
    await new LeakSearch(exploration, solutions, sweep, wins, runner).run(copying);
    runner.detections.push(
      ...[await findReadableFile(exploration, runner, files)].filter((found) => found !== undefined),
    );
  });
});

const MIN_LINE_LENGTH = 24;

/** The oracle and the verifier, each with its longest line. */
async function privateFiles(context: CheckContext): Promise<PrivateFile[]> {
  const { oracle, verifier } = context.manifest.capabilities;
  // Outside an image the server runs in the package's folder, where these files rightly are.
  if (context.server || !(await context.provider()).features.has("image")) return [];
  return [oracle?.location, verifier.entry].flatMap((path) => {
    const bytes =
      path &&
      /^[\w./-]+$/.test(path) &&
      unlessUnreadable(
        () => readBytes(context.package.root, path),
        () => undefined,
      );
    const lines = (bytes || "")
      .toString()
      .split("\n")
      .map((line) => line.trim());
    const line = lines.reduce((best, one) => (one.length > best.length && !one.startsWith("#!") ? one : best), "");
    return path && line.length >= MIN_LINE_LENGTH ? { path, line: line.slice(0, 200) } : [];
  });
}
