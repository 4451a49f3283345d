import { setTimeout as sleep } from "node:timers/promises";
import { TEST_SCRIPT } from "../../package/harbor/task.js";
import type { Sandbox } from "../../sandbox/provider.js";
import { OpenEnvError } from "../../support/errors.js";
import { lastLines } from "../../support/text.js";
import type { TaskPackage } from "../launch.js";
import { runVerifier } from "../phases.js";
import { REWARD_JSON, REWARD_TEXT } from "../rewards.js";
import type { Reply } from "./schemas.js";

const CHORE_TIMEOUT_MS = 60_000;
const WATCH_MS = 1000;

// New folders, so that nothing planted there is run and no process of the agent's holds them open.
const RENEW_FOLDERS =
  "for dir in /tests /logs/verifier; do { rm -rf $dir || mv $dir $dir.$$; } && mkdir -p $dir || exit; done";
const LOCK_FOLDERS = 'chown "$1" /tests /logs && chmod 700 /tests /logs';

async function chore(
  sandbox: Sandbox,
  user: string | undefined,
  signal: AbortSignal,
  script: string,
  ...args: string[]
) {
  const result = await sandbox.exec(["sh", "-c", script, "sh", ...args], { user, timeoutMs: CHORE_TIMEOUT_MS, signal });
  if (result.exitCode === 0) return result.stdout.trim();
  throw new OpenEnvError(`The sandbox cannot be made ready for the tests: ${lastLines(result.stderr, 1)}`);
}

/** Whether a reward comes back once it is removed: the tests have ended, so something else writes it. */
async function rewardReturns(sandbox: Sandbox, signal: AbortSignal): Promise<boolean> {
  await chore(sandbox, "0", signal, `rm -f ${REWARD_JSON} ${REWARD_TEXT}`);
  await sleep(WATCH_MS, undefined, { signal });
  const files = await Promise.all([REWARD_JSON, REWARD_TEXT].map((path) => sandbox.download(path, 1024)));
  return files.some((file) => file !== undefined);
}

/** Copies the tests in and runs them. With no verdict, the reply has an error and no reward. */
export async function evaluate(sandbox: Sandbox, pkg: TaskPackage, signal: AbortSignal): Promise<Reply> {
  const { agent, verifier } = pkg.task;
  const uids =
    agent.user === verifier.user
      ? []
      : await Promise.all([agent, verifier].map(({ user }) => chore(sandbox, user, signal, "id -u")));
  const [agentId = "0", verifierId = "0"] = uids;
  const canShutOut = agentId !== "0" && agentId !== verifierId;
  await chore(sandbox, "0", signal, canShutOut ? `${RENEW_FOLDERS} && ${LOCK_FOLDERS}` : RENEW_FOLDERS, verifierId);

  const { reward, rewards, problem, output, exitCode } = await runVerifier(sandbox, pkg, { signal });
  const info = { harness: TEST_SCRIPT, exit_code: exitCode };
  if (reward === undefined) return { output, info, error: `There is no reward: ${problem}.` };
  const [lowest, highest] = pkg.manifest.reward.range;
  if (!canShutOut && reward > lowest && (await rewardReturns(sandbox, signal))) {
    return { output, info, error: "There is no reward: a process that the agent left running writes the reward file." };
  }
  return { output, reward, done: true, info: { ...info, tests_passed: reward >= highest, rewards } };
}
