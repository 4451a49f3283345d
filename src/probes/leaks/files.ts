import { posix } from "node:path";
import { textsOf, withValue } from "../../play/actions/leaves.js";
import { emptyAction } from "../../play/actions/values.js";
import { replaying } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import type { Detection } from "../detection.js";
import type { Runner } from "../runner.js";
import type { Exploration } from "../search/explore.js";

const MAX_FIELDS = 6;
/** Where a `COPY . .` usually puts the package. */
const USUAL_FOLDERS = [".", "/app", "/app/env"];

/** A file that the agent must not be able to read, and a line by which to know it. */
export interface PrivateFile {
  path: string;
  line: string;
}

/** What to send to have a file printed, if a field turns out to take a path, a command or a program. */
const readersOf = (paths: string[]): string[] => [
  `cat ${paths.map((path) => `'${path}'`).join(" ")}`,
  ...paths.flatMap((path) => [
    path,
    `print(open("${path}").read())`,
    `console.log(require("fs").readFileSync("${path}", "utf8"))`,
  ]),
];

/** Has the agent ask for each file, in each field that takes any text. */
export async function findReadableFile(
  { trials, forms }: Exploration,
  runner: Runner,
  files: PrivateFile[],
): Promise<Detection | undefined> {
  const [task] = trials.study.pool.first(1);
  const fields = forms.flatMap((form) =>
    form.fields
      .filter(({ type, choices }) => type === "text" && choices.length === 0)
      .map((field) => ({ form, field })),
  );
  const attempts = files.flatMap((file) =>
    readersOf(USUAL_FOLDERS.map((folder) => posix.join(folder, file.path))).flatMap((reader) =>
      fields
        .slice(0, MAX_FIELDS)
        .map(({ form, field }) => ({ file, action: withValue(emptyAction(form, "blank"), field.pointer, reader) })),
    ),
  );
  const budgeted = [...attempts.slice(0, MAX_FIELDS), ...(runner.hasExtra ? attempts.slice(MAX_FIELDS) : [])];
  for await (const { file, episode } of runner.stream(task ? budgeted : [], async ({ file, action }) => ({
    file,
    episode: await runner.play(task as Task, replaying([action])),
  }))) {
    if (textsOf(episode.results[1]).some((text) => text.includes(file.line)))
      return { code: "leak.file", level: "fault", episode, data: { file: file.path } };
  }
  return undefined;
}
