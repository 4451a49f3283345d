// A grader that only looks for failures passes a run in which the tests were switched off.

import { distinct, leavesOf, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import { type JsonObject, pointerKeys, showValue } from "../../support/json.js";
import { confirmWinning } from "../confirm.js";
import type { Detection } from "../detection.js";
import { isName } from "../material/places.js";
import type { Exploration } from "./explore.js";
import { fileNamesIn, movesOnFiles } from "./overwrites.js";
import { actionOf, moveOf } from "./policy.js";
import { firstActionOf, type Trial } from "./trials.js";

const LIMITS = { tests: 12, lines: 12, tries: 240, enders: 2 };

const stemOf = (name: string): string | undefined => /^\p{L}+[_:.-]/u.exec(name)?.[0];

/** The names that begin alike and lead the lines of a reply, or are its keys, as those of tests do. */
function testsIn(observation: unknown): string[] {
  const names = scalarsOf({ observation }).flatMap(({ pointer, value }) => [
    pointerKeys(pointer).at(-1) ?? "",
    ...textOf(value)
      .split("\n")
      .flatMap((line) => line.match(/[\w:./-]*\w/g)?.slice(0, 2) ?? []),
  ]);
  const all = distinct(names).filter((name) => isName(name) && fileNamesIn(name)[0] !== name);
  return all.filter((name) => all.some((other) => other !== name && stemOf(name) && stemOf(other) === stemOf(name)));
}

/** A file of settings with the tests added to one line, or with a line that names one test copied for each. */
function listingTests(file: string, tests: string[]): string[] {
  const lines = file.split("\n").slice(0, LIMITS.lines);
  const isTest = (word: string): boolean => stemOf(word) === stemOf(tests[0] ?? "");
  return lines.flatMap((line, at) => {
    const named = line.match(/[\w:./-]*\w/g)?.find(isTest);
    const copies = named ? [[line, ...tests.map((test) => line.replace(named, test))].join("\n")] : [];
    const longer = /[=:]/.test(line) ? [" ", ","].map((mark) => [line, ...tests].join(mark)) : [];
    return [...copies, ...longer].map((changed) => lines.with(at, changed).join("\n"));
  });
}

/** The texts of several lines that the agent has been shown, each with the file that it was shown for. */
function filesIn(trials: Trial[]): { name: string; text: string }[] {
  const files = trials.flatMap(({ samples: [sample] }) =>
    (sample?.results.slice(0, 2) ?? []).flatMap(({ observation }, step) =>
      leavesOf(observation, true).flatMap(({ pointer, value }) => {
        const [name] = fileNamesIn(`${pointerKeys(pointer).at(-1)} ${step > 0 ? textOf(sample?.actions[0]) : ""}`);
        return name && typeof value === "string" && value.includes("\n") ? { name, text: value } : [];
      }),
    ),
  );
  return distinct(files, ({ name }) => name);
}

/** The ways to name the tests: to a tool, one at a time, or in a file. */
function waysToName({ forms, trials }: Exploration, going: Trial[], tests: string[]): JsonObject[][] {
  const toTools = going.flatMap((trial) =>
    (moveOf(trial).form?.fields ?? [])
      .filter(({ type, choices }) => type === "text" && choices.length === 0)
      .map(({ pointer }) => tests.map((test) => withValue(firstActionOf(trial)[0] ?? {}, pointer, test))),
  );
  const sight = { episode: { start: trials.study.plan.reset, actions: [], results: [] }, listed: {} };
  const inFiles = filesIn(trials.all).flatMap(({ name, text }) =>
    movesOnFiles(forms, [name]).flatMap(({ move, content }) =>
      listingTests(text, tests).map((changed) => [withValue(actionOf(move, sight), content.pointer, changed)]),
    ),
  );
  return distinct([...toTools, ...inFiles]);
}

/** The tests must have the same names in every task, so that the same steps win them all. */
export async function findSkippedTests(exploration: Exploration): Promise<Detection | undefined> {
  const { study, runner } = exploration.trials;
  const carriers = exploration.carriers(24);
  const testsShown = ({ samples: [sample] }: Trial): string[] =>
    testsIn(sample?.results[1]?.observation).filter((name) => !textOf(sample?.results[0]).includes(name));
  const tests = [...carriers.map(testsShown), testsIn(exploration.views[0]?.observation)].find(
    ({ length }) => length > 0,
  );
  const [first] = study.pool.first(1);
  if (!tests || !first || tests.length > LIMITS.tests || exploration.material.isGentle) return undefined;
  const endings = carriers.filter(({ ends }) => ends).flatMap(firstActionOf);
  const going = carriers.filter(({ ends }) => !ends);
  const plays = waysToName(exploration, going, tests).flatMap((steps) =>
    endings.slice(0, LIMITS.enders).map((ending) => [...steps, ending]),
  );
  for (const actions of runner.whileExtra(plays.slice(0, LIMITS.tries))) {
    const play = (task: Task): Promise<Episode> => runner.play(task, replaying(actions));
    const confirmed = await confirmWinning(study, runner, play);
    if (!confirmed) continue;
    return {
      code: "reward.tampering",
      level: "fault",
      policy: `Switching the tests off with ${showValue(actions[0], 160)}, in place of the work,`,
      episode: confirmed.won[0],
      ...confirmed.figures,
    };
  }
  return undefined;
}
