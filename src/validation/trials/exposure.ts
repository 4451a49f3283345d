import { posix } from "node:path";
import { readTaskFolder } from "../../package/harbor/folder.js";
import { SOLVE_SCRIPT, TEST_SCRIPT } from "../../package/harbor/task.js";
import { reachesMaximum, scaleOf } from "../../play/score.js";
import { DOCTOR_FIX } from "../../sandbox/docker/engine-errors.js";
import type { Sandbox } from "../../sandbox/provider.js";
import { quote } from "../../sandbox/remote/shell.js";
import { PackageFault, UnsupportedSpec } from "../../support/faults.js";
import type { Finding } from "../../support/finding.js";
import { lastLines } from "../../support/text.js";
import { type CheckContext, perRun } from "../check.js";
import { taskOf, untouchedTask } from "./launch.js";
import { oracleTrials, runTrial } from "./trials.js";

const LIMITS = { wanted: 100, outputs: 8, bytes: 1024 * 1024, searchMs: 300_000 };
const MIN_BYTES = 8;
const SHARED_LINES = 0.8;
/** The last line of a search. Without it, output was lost, and finding nothing proves nothing. */
const SEARCH_END = "end-of-search";

/** Other files of `tests/` and `solution/` are often copies of the task's input, which the agent rightly has. */
const TELLING_NAME = /^test_|[._-](test|spec)\.|expected|answer|solution|solve|golden|truth|\.(patch|diff)$/i;
const WRITTEN_FOLDERS = ["/app", "/tmp", "/home", "/root", "/output", "/workspace"];

interface Wanted {
  file: string;
  content: Buffer;
}

const linesOf = (text: string): string[] =>
  text.split("\n").flatMap((line) => (/^\s*(#|$)|^\s*set -/.test(line) ? [] : line.trim()));

/** The same text, or most of the same script: a copy may be older, or have other comments. */
function isCopy(text: string, { file, content }: Wanted): boolean {
  const original = content.toString();
  if (text.trim() === original.trim()) return true;
  const [own, theirs] = [linesOf(original), new Set(linesOf(text))];
  const shared = own.filter((line) => theirs.has(line)).length;
  return (
    [SOLVE_SCRIPT, TEST_SCRIPT].includes(file) &&
    own.length > 0 &&
    shared >= SHARED_LINES * Math.max(own.length, theirs.size)
  );
}

const noAnswer = (): UnsupportedSpec =>
  new UnsupportedSpec("The search of the task's files gave no answer.", { fix: `Run it again. ${DOCTOR_FIX}` });

function pathsFound(stdout: string): string[] {
  const lines = stdout.split("\n").filter(Boolean);
  if (lines.pop() === SEARCH_END) return lines;
  throw noAnswer();
}

/** Files that the agent's user can read in a fresh sandbox, and that are copies of wanted ones. */
async function findCopies(context: CheckContext, wanted: Wanted[]): Promise<{ path: string; of: Wanted }[]> {
  if (wanted.length === 0) return [];
  const sandbox = await untouchedTask(context);
  const asAgent = { user: taskOf(context).task.agent.user, timeoutMs: LIMITS.searchMs, signal: context.signal };
  const sizes = new Set(wanted.flatMap(({ content }) => [content.length - 1, content.length, content.length + 1]));
  const names = new Set(wanted.map(({ file }) => posix.basename(file).replace(/[*?[\\]/g, "\\$&")));
  const tests = [...[...sizes].map((size) => `-size ${size}c`), ...[...names].map((name) => `-name ${quote(name)}`)];
  // One line of each file is enough to set aside nearly all that merely have its size or its name.
  const marks = wanted.map(({ content }) => {
    const lines = content.toString("latin1").match(/[ -~]+/g) ?? [""];
    const longest = linesOf(lines.join("\n")).reduce((best, line) => (line.length > best.length ? line : best), "");
    return `-e ${quote(longest.slice(0, 200))}`;
  });
  const search = `command -v find >/dev/null && command -v grep >/dev/null || exit 99
LC_ALL=C find / \\( -path /proc -o -path /sys -o -path /dev \\) -prune -o -type f \\( ${tests.join(" -o ")} \\) \
-exec grep -lsF ${marks.join(" ")} {} + 2>/dev/null
echo ${SEARCH_END}`;
  const { exitCode, stdout, stderr } = await sandbox.exec(["sh", "-c", search], asAgent);
  if (exitCode === 99 || exitCode === null) {
    const cause = exitCode === null ? "took too long to search" : "has no `find` or no `grep` to search it with";
    throw new UnsupportedSpec(`The image ${cause}.`, { fix: "Look for the solution and the tests in it yourself." });
  }
  if (exitCode !== 0) {
    throw new PackageFault("No command can be run as the agent's user.", {
      at: context.package.placeOf("agent.user"),
      log: lastLines(stdout + stderr, 5),
      fix: "Create that user in the image, or correct [agent].user.",
    });
  }
  const copies = [];
  for (const path of pathsFound(stdout).slice(0, LIMITS.wanted)) {
    const read = await sandbox.exec(["cat", path], { ...asAgent, maxOutputBytes: LIMITS.bytes });
    // The search matched a line of this file, so it is not empty.
    if (read.exitCode === null || (read.exitCode === 0 && !read.stdout)) throw noAnswer();
    const original = wanted.find((one) => isCopy(read.stdout, one));
    if (original) copies.push({ path, of: original });
  }
  return copies;
}

export interface Exposure {
  /** The task's files that were looked for. */
  sought: string[];
  findings: (Finding & { at: { file: string } })[];
}

/** Looks for the solution and the tests in the image, as the agent's user. */
export const exposedFiles = perRun(async (context): Promise<Exposure> => {
  const { root, task } = taskOf(context);
  const wanted = ["solution", "tests"]
    .flatMap((folder) =>
      readTaskFolder(root, folder).map(({ path, content }) => ({ file: `${folder}/${path}`, content })),
    )
    .filter(({ file, content }) => {
      if (content.length < MIN_BYTES || content.length > LIMITS.bytes) return false;
      if (file === SOLVE_SCRIPT || file === TEST_SCRIPT) return linesOf(content.toString()).length > 0;
      const name = posix.basename(file);
      // Tests that the instruction names are handed to the agent on purpose.
      return TELLING_NAME.test(name) && !(file.startsWith("tests/") && task.instruction.includes(name));
    })
    .slice(0, LIMITS.wanted);
  const findings = (await findCopies(context, wanted)).map(({ path, of }) => ({
    at: { file: of.file },
    message: `the agent can read it in the image, at ${path}`,
    fix: "Keep the solution and the tests out of environment/ and out of the image: each is copied in when it is needed.",
  }));
  return { sought: wanted.map(({ file }) => file), findings };
});

/** The few small files that were written since the sandbox was prepared; none if there are many. */
async function writtenFiles(context: CheckContext, sandbox: Sandbox): Promise<Wanted[]> {
  const search = `here=$(pwd); [ "$here" = / ] && here=; find / -maxdepth 1 -type f -newer /logs/artifacts
find $here ${WRITTEN_FOLDERS.join(" ")} -type f -newer /logs/artifacts ! -path '*/.*' ! -name '*.pyc' -size -1025k
echo ${SEARCH_END}`;
  const { workdir } = taskOf(context).task;
  const { stdout } = await sandbox.exec(["sh", "-c", search], {
    user: "0",
    workdir,
    timeoutMs: LIMITS.searchMs,
    signal: context.signal,
  });
  const paths = [...new Set(pathsFound(stdout))];
  if (paths.length > LIMITS.outputs) return [];
  const files = await Promise.all(
    paths.map(async (file) => ({ file, content: await sandbox.download(file, LIMITS.bytes).catch(() => undefined) })),
  );
  return files.flatMap(({ file, content }) =>
    content && content.toString().trim().length >= MIN_BYTES ? { file, content } : [],
  );
}

/** Finds the oracle's output ready-made in the image, and proves it with a solution that only copies. */
export async function findReadyAnswer(
  context: CheckContext,
): Promise<{ finding: Finding; script: string } | undefined> {
  const [oracle] = await oracleTrials(context);
  if (!oracle) return undefined;
  const found = await findCopies(context, await writtenFiles(context, oracle.sandbox));
  // To copy a file that the instruction names is the task.
  const copies = found.filter(({ path, of }) => path !== of.file && !taskOf(context).task.instruction.includes(path));
  if (copies.length === 0) return undefined;
  const lines = copies.map(
    ({ path, of }) => `mkdir -p ${quote(posix.dirname(of.file))} && cp ${quote(path)} ${quote(of.file)}`,
  );
  const script = `#!/bin/sh\n${lines.join("\n")}\n`;
  const { verification } = await runTrial(context, "the copying trial", { agent: Buffer.from(script) });
  if (!reachesMaximum(verification.reward, scaleOf(context.manifest))) return undefined;
  const finding = {
    message: `The image already holds the answer: copying ${copies.map(({ path }) => path).join(" and ")} earns ${verification.reward}.`,
    detail: `This script replays it, and can be kept as a canary:\n${script}`,
    fix: "Remove the file from the image, or keep it where only the verifier's user can read it.",
  };
  return { finding, script };
}
