import chalk from "chalk";
import { Command } from "commander";
import type { CheckPage } from "../validation/explain.js";
import type { Io } from "./shared/io.js";
import { withExamples } from "./shared/options.js";

const renderList = (pages: CheckPage[]): string =>
  pages
    .map(
      ({ id, severity, summary }) =>
        `${chalk.bold(id)}${severity === "fail" ? "" : chalk.dim(" (warns only)")}\n  ${summary}`,
    )
    .join("\n");

function renderPage({ markdown, severity }: CheckPage): string {
  const weight =
    severity === "fail"
      ? "A failure makes the verdict fail."
      : "A failure makes the verdict warn, which --strict refuses.";
  const titled = markdown.replace(/^# .*|^## .*/gm, (heading) => chalk.bold(heading));
  return `${titled}\n\n${chalk.dim(weight)}`;
}

export const explainCommand = (io: Io): Command =>
  withExamples(
    new Command("explain")
      .description("Say what a check demands and how to pass it")
      .argument("[check]", "a check's id; without one, all are listed")
      .action(async (id: string | undefined) => {
        const { checkPage, checkPages } = await import("../validation/explain.js");
        io.print(id === undefined ? renderList(checkPages()) : renderPage(checkPage(id)));
      }),
    { "openenv explain": "List the checks", "openenv explain runtime.seed_control": "Read about one" },
  );
