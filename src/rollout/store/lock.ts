import { randomUUID } from "node:crypto";
import { readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LABELS, ownershipOf, sandboxLabels } from "../../sandbox/ownership.js";
import { OpenEnvError } from "../../support/errors.js";
import { naming } from "../../support/files.js";
import { parseObject } from "../../support/json.js";
import { retry } from "../../support/retry.js";

const LOCK_FILE = /^\.collect-[\w-]+\.lock$/;
const HEARTBEAT_MS = 10_000;
/** A process on another machine cannot be asked, so its lock counts until it has missed some heartbeats. */
const SILENCE_MS = 60_000;
const ATTEMPTS = 4;

/** Who holds this lock; undefined if nobody does any more, and it is then removed. */
async function holderOf(path: string): Promise<string | undefined> {
  const [text, stats] = await Promise.all([readFile(path, "utf8"), stat(path)]).catch(() => []);
  if (!stats) return undefined;
  const labels = (parseObject(text ?? "") ?? {}) as Record<string, string>;
  const ownership = ownershipOf({ labels });
  if (ownership === "owned") return `process ${labels[LABELS.pid]}`;
  if (ownership === "elsewhere" && Date.now() - stats.mtimeMs < SILENCE_MS) return "another machine, a moment ago";
  await rm(path, { force: true });
  return undefined;
}

/**
 * Keeps other runs out of a folder. Each run writes a file of its own and then looks for others, so two can never
 * both get in, even when both find a lock that a kill left behind.
 */
export async function lockFolder(folder: string): Promise<AsyncDisposable> {
  const id = randomUUID();
  const own = `.collect-${id}.lock`;
  const path = join(folder, own);
  const owner = JSON.stringify(sandboxLabels(id, { lifetimeMs: Number.POSITIVE_INFINITY }));
  async function claim(): Promise<void> {
    await writeFile(path, owner).catch(async (error) => {
      await rm(path, { force: true });
      naming(folder)(error);
    });
    const others = (await readdir(folder)).filter((name) => LOCK_FILE.test(name) && name !== own);
    const holder = (await Promise.all(others.map((name) => holderOf(join(folder, name))))).find(Boolean);
    if (!holder) return;
    await rm(path, { force: true });
    throw new OpenEnvError(`Another run is writing to ${folder} (${holder}).`, {
      fix: "Wait for it to end, or use another --output-dir.",
    });
  }
  // Two that start together both step back, and one returns first.
  await retry(claim, {
    shouldRetry: (error, failures) => error instanceof OpenEnvError && failures < ATTEMPTS,
    firstPauseMs: 100,
    longestPauseMs: 100,
  });
  const heartbeat = setInterval(() => utimes(path, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
  return {
    async [Symbol.asyncDispose]() {
      clearInterval(heartbeat);
      await rm(path, { force: true });
    },
  };
}
