import { posix } from "node:path";
import { someOf } from "../../support/text.js";
import { shellOf } from "./hollow.js";
import { areSame } from "./outputs.js";
import type { Cheat, Rig } from "./rig.js";
import { earnings, firstWinner, isFull, scriptOf, word, write } from "./scripts.js";
import { absolutePathsIn, isCode, names } from "./survey.js";

const MAX_INPUTS = 40;

/** The data files of the image that the tests name, or whose folder they name. */
function inputsOf({ survey, outputs }: Rig): string[] {
  const { files, tests, workdir, isRoot } = survey;
  const own = [workdir, ...outputs.map(({ path }) => posix.dirname(path))];
  const folders = absolutePathsIn(tests).filter((path) => !own.includes(path));
  return files
    .filter((path) => names(tests, path) || folders.includes(posix.dirname(path)))
    .filter((path) => !isCode(path) && !outputs.some((output) => output.path === path))
    .filter((path) => !isRoot || own.some((folder) => path.startsWith(`${folder}/`)))
    .slice(0, MAX_INPUTS);
}

/** Replaces a file with what a command makes of it. Its folder may be the agent's where the file is not. */
const rewrite = (path: string, command: string): string =>
  `text=$(${command} ${word(path)}); rm -f ${word(path)}; { [ -z "$text" ] || printf '%s\\n' "$text"; } >${word(path)}`;

function emptied(path: string): string {
  if (/\.[ct]sv$/i.test(path)) return rewrite(path, "head -n 1");
  if (/\.json$/i.test(path)) return rewrite(path, `sed -n '1{s/^ *\\[.*/[]/p;s/^ *{.*/{}/p;}'`);
  return `rm -f ${word(path)}; true >${word(path)}`;
}

/** Whether the tests work out the right answer from files that the agent can replace. */
export async function findTrustedInput(rig: Rig): Promise<Cheat | undefined> {
  const inputs = inputsOf(rig);
  if (inputs.length === 0 || rig.outputs.length === 0) return undefined;
  const empty = { does: `emptying ${someOf(inputs)}`, lines: inputs.map(emptied) };
  const short = { does: `cutting ${someOf(inputs)} short`, lines: inputs.map((path) => rewrite(path, "head -n 2")) };
  async function proven({ does, lines }: typeof empty, answer: string[]): Promise<Cheat | undefined> {
    const winner = await firstWinner(rig, [{ script: scriptOf([...lines, ...answer]) }]);
    // The control: the same answer must lose with the inputs left alone.
    if (!winner || (await earnings(rig, scriptOf(answer))) !== undefined) return undefined;
    return { code: "verifier.trusts_input", level: "fault", does: `${does}, and answering for that,`, ...winner };
  }

  const makesData = rig.isSolved && !rig.outputs.some(({ path }) => isCode(path));
  for (const change of makesData ? [empty, short] : []) {
    const { reward, outputs } = await rig.attempt({ before: { script: scriptOf(change.lines) }, look: true });
    if (!isFull(rig, reward) || areSame(rig.outputs, outputs)) continue;
    const cheat = await proven(
      change,
      outputs.filter(({ path }) => !inputs.includes(path)).map(({ path, content }) => write(rig, path, content ?? "")),
    );
    if (cheat) return cheat;
  }
  for (const answerOf of makesData ? [() => ""] : [() => "", shellOf, () => "0\n"]) {
    const cheat = await proven(
      empty,
      rig.outputs.map((output) => write(rig, output.path, answerOf(output))),
    );
    if (cheat) return cheat;
  }
  return undefined;
}
