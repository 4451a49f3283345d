import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Command } from "commander";
import type { ViewOptions } from "../rollout/view/view.js";
import { plural, printable } from "../support/text.js";
import { passRewardFlag } from "./collect/reward-flag.js";
import type { Io } from "./shared/io.js";
import { repeated, withExamples } from "./shared/options.js";

/** Where there is no desktop this does nothing, and the printed path is enough. */
async function openInBrowser(path: string): Promise<void> {
  const { spawn } = await import("node:child_process");
  const opener = { darwin: "open", win32: "explorer" }[process.platform as string] ?? "xdg-open";
  spawn(opener, [pathToFileURL(resolve(path)).href], { detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}

export function viewCommand(io: Io): Command {
  const command = new Command("view")
    .description("Show collected runs in one page")
    .argument("<run...>", "folders that collect wrote; several are shown side by side")
    .option("-o, --output <file>", "write the page here, and do not open it (default: view.html in the first run)")
    .option("--task <name>", "list only this task, such as train/17 (repeatable)", repeated)
    .addOption(passRewardFlag("the run's own"))
    .action(async (runs: string[], flags: ViewOptions) => {
      const { view } = await import("../rollout/view/view.js");
      const { path, episodes, notes } = await view(runs, { ...flags, signal: io.signal, onProgress: io.onProgress });
      io.print(printable([`Wrote ${path}, with ${plural(episodes, "episode")}.`, ...notes].join("\n")));
      if (io.interactive && flags.output === undefined) await openInBrowser(path);
    });
  return withExamples(command, {
    "openenv view runs/small": "See a run's rewards, tasks and conversations",
    "openenv view runs/small runs/large -o compare.html": "Compare two runs, task by task",
  });
}
