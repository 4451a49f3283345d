import { TEST_SCRIPT } from "../../package/harbor/task.js";
import type { Grade } from "../grade.js";
import type { TaskPackage } from "../launch.js";
import type { Reply } from "./schemas.js";

/** The reply to `evaluate`. With no verdict, it has an error and no reward. */
export function replyTo({ reward, rewards, problem, output, exitCode, brokenBy }: Grade, pkg: TaskPackage): Reply {
  const info = { harness: TEST_SCRIPT, exit_code: exitCode };
  if (reward === undefined) return { output, info, error: `There is no reward: ${problem}.` };
  const [, highest] = pkg.manifest.reward.range;
  const verdict = { tests_passed: reward >= highest, rewards, ...(brokenBy && { verifier_broken: brokenBy }) };
  return { output, reward, done: true, info: { ...info, ...verdict } };
}
