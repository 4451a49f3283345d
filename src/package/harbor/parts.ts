import type { Finding } from "../../support/finding.js";
import { kindOf, readText, UnreadableFile, unlessUnreadable } from "../files/read.js";
import type { ImageSource } from "../package.js";
import type { TaskConfig } from "./config.js";
import { INSTRUCTION_FILE, SOLVE_SCRIPT, TEST_SCRIPT } from "./task.js";
import type { LocatedDocument } from "./toml.js";

export const DOCKERFILE = "environment/Dockerfile";
export const COMPOSE_FILE = "environment/docker-compose.yaml";

const MAX_SCRIPT_BYTES = 64 * 1024 * 1024;
const CANARY_COMMENT = /^(<!--.*-->|#.*)$/;

/** Harbor prefers a prebuilt image to the Dockerfile. */
export function findImageSource(root: string, config: TaskConfig, document: LocatedDocument): ImageSource {
  const reference = config.environment.docker_image;
  if (reference) return { kind: "prebuilt", reference, at: document.placeOf(["environment", "docker_image"]) };
  if (kindOf(root, DOCKERFILE) === "file") {
    return { kind: "dockerfile", dockerfile: DOCKERFILE, context: "environment", origin: "where Harbor looks for it" };
  }
  const fix = "Add it, or name a prebuilt image in [environment].docker_image.";
  return {
    kind: "missing",
    finding: {
      code: "build.no_dockerfile",
      at: { file: DOCKERFILE },
      message: "the task's environment is missing",
      fix,
    },
  };
}

const orProblem = (look: () => Finding | undefined): Finding[] =>
  [unlessUnreadable(look, (fault) => fault) ?? []].flat();

/** The instruction as an agent gets it: Harbor drops the comments that mark a benchmark's text. */
export function readInstruction(root: string): string {
  let lines: string[] = [];
  orProblem(() => {
    lines = readText(root, INSTRUCTION_FILE)?.text.split("\n") ?? [];
    return undefined;
  });
  const start = lines.findIndex((line) => !(/canary/i.test(line) && CANARY_COMMENT.test(line.trim())));
  return start < 0
    ? ""
    : lines
        .slice(start)
        .join("\n")
        .replace(/^\s*\n/, "");
}

function instructionProblem(root: string, file: string): Finding | undefined {
  const text = readText(root, file)?.text;
  if (text?.trim()) return undefined;
  const message = `the task's instruction is ${text === undefined ? "missing" : "empty"}`;
  return { code: "task.missing_part", at: { file }, message, fix: "Write there what the agent has to do." };
}

/** Harbor copies scripts as they are, so one saved for Windows does not start. */
function scriptProblem(root: string, file: string): Finding | undefined {
  let script: ReturnType<typeof readText>;
  try {
    script = readText(root, file, MAX_SCRIPT_BYTES);
  } catch (error) {
    // A script may carry binary data after its commands.
    if (error instanceof UnreadableFile && kindOf(root, file) === "file") return undefined;
    throw error;
  }
  if (!script || (script.encoding === "utf-8" && !script.bom && script.lineEnd === "\n")) return undefined;
  const cause =
    script.encoding !== "utf-8" ? "is saved as UTF-16" : script.bom ? "has a byte order mark" : "has Windows line ends";
  const fix = "Save it as plain UTF-8 with LF line ends; `*.sh text eol=lf` in .gitattributes keeps it so.";
  return { code: "task.script_encoding", at: { file, line: 1 }, message: `${cause}, so a shell cannot run it`, fix };
}

/** Names each part that Harbor needs and the folder lacks. */
export function partProblems(root: string, { steps, environment, verifier }: TaskConfig): Finding[] {
  const testScript = environment.os.toLowerCase() === "windows" ? "tests/test.bat" : TEST_SCRIPT;
  const hasOwnImage = verifier.environment !== undefined || verifier.environment_mode === "separate";
  const folders = steps.length > 0 ? steps.map(({ name }) => `steps/${name}/`) : [""];
  const problems = folders.flatMap((folder) => {
    const found = orProblem(() => instructionProblem(root, folder + INSTRUCTION_FILE));
    if (hasOwnImage || [folder + testScript, testScript].some((file) => kindOf(root, file) === "file")) return found;
    const fix = "Add a script that checks the agent's work and writes a number to /logs/verifier/reward.txt.";
    return [
      ...found,
      { code: "task.missing_part", at: { file: folder + testScript }, message: "the task's verifier is missing", fix },
    ];
  });
  return [...problems, ...[TEST_SCRIPT, SOLVE_SCRIPT].flatMap((file) => orProblem(() => scriptProblem(root, file)))];
}
