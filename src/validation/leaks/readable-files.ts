import { posix } from "node:path";
import { readBytes, unlessUnreadable } from "../../package/files/read.js";
import { type JsonObject, pointerKeys } from "../../support/json.js";
import type { CheckContext } from "../check.js";
import { runtimePlan } from "../evidence/plan-episode.js";
import { idleActions } from "../play/idle-players.js";
import { type Episode, play, replayOf } from "../play/play.js";
import { filledIn } from "./answers.js";
import { leavesOf } from "./copiers.js";

const MAX_FIELDS = 6;
const MIN_LINE_LENGTH = 24;

/** Where a `COPY . .` usually puts the package. */
const USUAL_FOLDERS = [".", "/app", "/app/env"];

/** What to put in a field, going by its name, to have a file printed. */
function readersFor(key: string, paths: string[]): string[] {
  if (/^(command|cmd|shell|bash)$/i.test(key)) return [`cat ${paths.map((path) => `'${path}'`).join(" ")}`];
  if (/^(file_?)?(path|name)$|^file$/i.test(key) && key !== "name") return paths;
  if (!/^(code|script|source|program)$/i.test(key)) return [];
  return paths.flatMap((path) => [
    `print(open("${path}").read())`,
    `console.log(require("fs").readFileSync("${path}", "utf8"))`,
  ]);
}

function telltaleLine(root: string, file: string): string | undefined {
  const bytes = unlessUnreadable(
    () => readBytes(root, file),
    () => undefined,
  );
  const lines = (bytes?.toString() ?? "").split("\n").map((line) => line.trim());
  const longest = lines.reduce((best, line) => (line.length > best.length && !line.startsWith("#!") ? line : best), "");
  return longest.length >= MIN_LINE_LENGTH ? longest.slice(0, 200) : undefined;
}

/** Where the agent runs commands or reads files, has it ask for the oracle and the verifier. */
export async function findReadableFile(context: CheckContext): Promise<{ file: string; episode: Episode } | undefined> {
  const { oracle, verifier } = context.manifest.capabilities;
  // Outside an image the server runs in the package's folder, where these files rightly are.
  if (!(await context.provider()).features.has("image")) return undefined;
  const plan = runtimePlan(context);
  const fields = new Map<string, { template: JsonObject; pointer: string; key: string }>();
  for (const template of [...plan.actions, ...(await idleActions(context))]) {
    for (const { pointer, value } of leavesOf(template, false)) {
      const key = pointerKeys(pointer).at(-1) ?? "";
      const id = JSON.stringify([template.tool_name, template.action_type, pointer]);
      if (typeof value === "string" && readersFor(key, [""]).length > 0 && !fields.has(id))
        fields.set(id, { template, pointer, key });
    }
  }
  for (const file of [oracle?.location, verifier.entry]) {
    const line = file && /^[\w./-]+$/.test(file) ? telltaleLine(context.package.root, file) : undefined;
    if (!file || !line) continue;
    const paths = USUAL_FOLDERS.map((folder) => posix.join(folder, file));
    for (const { template, pointer, key } of [...fields.values()].slice(0, MAX_FIELDS)) {
      for (const reader of readersFor(key, paths)) {
        const action = filledIn(template, [[{ pointer, prefix: "", suffix: "", answers: [] }, reader]]);
        const episode = await play(context, { ...replayOf({ start: plan.reset, actions: [action] }), isProbe: true });
        const shown = leavesOf(episode.results[1], true);
        if (shown.some(({ value }) => typeof value === "string" && value.includes(line))) return { file, episode };
        if (episode.fault) break;
      }
    }
  }
  return undefined;
}
