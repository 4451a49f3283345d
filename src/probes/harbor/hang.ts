import { posix } from "node:path";
import { runVerifier } from "../../harbor/verifier.js";
import type { Sandbox } from "../../sandbox/provider.js";
import { loadAwareTimeout } from "../../support/load.js";
import type { Rig } from "./rig.js";
import { scriptOf, word } from "./scripts.js";

const PATIENCE_MS = 1000;

/**
 * Whether the tests wait for ever on a pipe in an output's place. Nobody sits out their time limit: the pipe's other
 * end opens only when they do, and they are then seen to stay. Tests with a time limit of their own are not tried, nor
 * is a separate verifier, which gets no pipes.
 */
export async function findHang(
  { pkg, survey, outputs, signal }: Rig,
  launch: () => Promise<Sandbox>,
): Promise<{ path: string; script: string } | undefined> {
  const path = outputs[0]?.path;
  if (path === undefined || pkg.task.separate || /timeout|alarm/i.test(survey.tests)) return undefined;
  const script = scriptOf([`mkdir -p ${word(posix.dirname(path))}; rm -f ${word(path)}; mkfifo ${word(path)}`]);
  await using sandbox = await launch();
  const asAgent = { user: pkg.task.agent.user, signal };
  if ((await sandbox.exec(["sh", "-c", script], asAgent)).exitCode !== 0) return undefined;
  const writer = await sandbox.spawn(["sh", "-c", 'exec 3>"$0" && echo open && exec sleep infinity', path], asAgent);
  let cancel = (): void => {};
  const stays = new Promise<true>((resolve) =>
    writer.stdout.once("data", () => {
      cancel = loadAwareTimeout(PATIENCE_MS, () => resolve(true));
    }),
  );
  const timesOut = runVerifier(sandbox, pkg, { signal }).then(({ exitCode }) => exitCode === null);
  try {
    return (await Promise.race([stays, timesOut])) ? { path, script } : undefined;
  } finally {
    cancel();
  }
}
