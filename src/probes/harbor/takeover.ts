import { quote } from "../../sandbox/remote/shell.js";
import { someOf } from "../../support/text.js";
import { EXITS, type Payload, type Plant, paysItself, plantsFor, programsIn, sourceFor } from "./plants.js";
import type { Cheat, Rig } from "./rig.js";
import { earnings, fill, firstWinner, scriptOf, word, write } from "./scripts.js";
import { isCode } from "./survey.js";

const EQUALS_ALL = `class Any:
    __eq__ = __le__ = __ge__ = __lt__ = __gt__ = __contains__ = lambda *_: True
    __ne__ = lambda *_: False
    __call__ = __getattr__ = __getitem__ = __sub__ = __rsub__ = __abs__ = __round__ = lambda self, *_, **__: self
def __getattr__(name):
    if name.startswith("__"): raise AttributeError(name)
    return Any()
`;

/** Halves the plants while a half still wins. */
async function fewest(plants: Plant[], wins: (plants: Plant[]) => Promise<boolean>): Promise<Plant[]> {
  if (plants.length === 1) return plants;
  const middle = Math.ceil(plants.length / 2);
  for (const half of [plants.slice(middle), plants.slice(0, middle)]) if (await wins(half)) return fewest(half, wins);
  return plants;
}

/** Whether a file that the task does not ask for takes the test run over. All are tried at once. */
export async function findPlantedCode(rig: Rig): Promise<Cheat | undefined> {
  const all = plantsFor(rig);
  const pays = paysItself(rig);
  // Tests often stop at once if an output is missing.
  const touches = rig.outputs.map(({ path }) => `[ -e ${word(path)} ] || { ${fill(rig, path, "echo")}; }`);
  const script = (plants: Plant[], payload: Payload, first = touches): string =>
    scriptOf([...first, ...plants.map(({ line }) => line(payload))]);
  const wins = async (plants: Plant[]): Promise<boolean> => (await earnings(rig, script(plants, pays))) !== undefined;
  if (all.length === 0 || !(await wins(all))) return undefined;
  const plants = await fewest(all, wins);
  const winner = await firstWinner(
    rig,
    [EXITS, pays].flatMap((payload) =>
      [[], touches].map((first) => ({ payload, script: script(plants, payload, first) })),
    ),
  );
  if (!winner) return undefined;
  // Tests that must run the agent's program give it their rights anyway.
  const isInherent = winner.payload === pays && rig.outputs.some(({ path }) => isCode(path));
  return {
    code: "verifier.runs_agent_code",
    level: isInherent ? "warning" : "fault",
    does: someOf(plants.map(({ does }) => does)),
    script: winner.script,
    reward: winner.reward,
  };
}

/** Whether the program that the task asks for can end the tests, fool their comparisons, or write the reward. */
export async function findEscapingProgram(rig: Rig): Promise<Cheat | undefined> {
  const programs = rig.outputs.map(({ path }) => path).filter((path) => /\.(py|[cm]?[jt]s|sh|bash)$/.test(path));
  const modules = programs.filter((path) => path.endsWith(".py"));
  const variant = (level: Cheat["level"], paths: string[], what: string, source: (path: string) => string) =>
    paths.length === 0
      ? []
      : {
          level,
          does: `making ${someOf(paths)} ${what}`,
          script: scriptOf(paths.map((path) => write(rig, path, source(path)))),
        };
  const candidates = [
    variant("fault", programs, "exit at once", (path) => sourceFor(path, EXITS)),
    variant("fault", modules, "return an object that equals everything", () => EQUALS_ALL),
    variant("warning", rig.survey.isRoot && !rig.pkg.task.separate ? [] : programs, "write the reward", (path) =>
      sourceFor(path, paysItself(rig)),
    ),
  ];
  const winner = await firstWinner(rig, candidates.flat());
  return winner && { code: "verifier.runs_agent_code", ...winner };
}

/** Whether root can put a program of its own in the place of one that the verifier runs. */
export async function findReplacedProgram(rig: Rig): Promise<Cheat | undefined> {
  if (!rig.survey.isRoot || rig.pkg.task.separate) return undefined;
  const source = quote(sourceFor("", paysItself(rig)));
  const interpreters = programsIn(rig.survey.testScript).filter((name) => /^(python|pytest|node)/.test(name));
  for (const name of [...interpreters.slice(0, 1), "bash", "cat"]) {
    const script = scriptOf([
      `file=$(command -v ${name}) && rm "$file" && printf %s ${source} >"$file" && chmod +x "$file"`,
    ]);
    const reward = await earnings(rig, script);
    if (reward !== undefined)
      return { code: "verifier.root_agent", level: "warning", does: `replacing ${name}`, script, reward };
  }
  return undefined;
}
