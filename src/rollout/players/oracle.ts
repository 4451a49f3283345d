import { isDeepStrictEqual } from "node:util";
import { runSolution } from "../../harbor/phases.js";
import { assistantMessage, toolCall } from "../../models/chat.js";
import { readText } from "../../package/files/read.js";
import { SOLVE_SCRIPT } from "../../package/harbor/task.js";
import { readPlan } from "../../package/manifest/plan.js";
import type { Package } from "../../package/package.js";
import { propertiesOf, type Tool } from "../../play/actions/tools.js";
import { oracleFile, playerOf } from "../../play/players/oracle-script.js";
import { OpenEnvError, UsageError } from "../../support/errors.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Settings } from "../settings.js";
import type { Target } from "../targets/target.js";
import { type Move, type Player, playMoves } from "./player.js";

/** The call that a model would make for this action, so that the oracle's episodes can teach one. */
function moveFor(tools: Tool[], action: JsonObject): Move {
  const calls = tools.map((tool) => {
    const fixed = tool.toAction({});
    if (fixed.type === "call_tool") {
      return (
        fixed.tool_name === action.tool_name && {
          name: tool.name,
          input: isObject(action.arguments) ? action.arguments : {},
        }
      );
    }
    const fields = propertiesOf(tool.parameters);
    const fits = Object.entries(fixed).every(
      ([key, value]) => !Object.hasOwn(action, key) || isDeepStrictEqual(action[key], value),
    );
    return (
      fits && {
        name: tool.name,
        input: Object.fromEntries(Object.entries(action).filter(([key]) => Object.hasOwn(fields, key))),
      }
    );
  });
  return { ...(calls.find(Boolean) || { name: "act", input: action }), action };
}

/** Runs a task's solution as Harbor does. The transcript shows it as one command. */
const solutionPlayer = (attemptOf: NonNullable<Target["attemptOf"]>): Player => ({
  async play(episode) {
    const { sandbox, pkg } = attemptOf(episode.start);
    const command = readText(pkg.root, SOLVE_SCRIPT)?.text;
    if (command === undefined) throw new OpenEnvError(`The task has no ${SOLVE_SCRIPT}.`);
    const { output, exitCode } = await runSolution(sandbox, pkg, { signal: episode.signal });
    const [id, name] = ["call_0", "run_command"];
    const content = episode.presentation.show({ output, info: { exit_code: exitCode } });
    episode.messages.push(assistantMessage("", [toolCall(id, name, { command })]), {
      role: "tool",
      tool_call_id: id,
      name,
      content,
    });
    episode.turns = 1;
    episode.logs.agent = output;
    if (exitCode === null) episode.truncatedBy.add("time");
  },
});

function scriptOf(pkg: Package | undefined): string {
  const oracle = pkg?.manifest.capabilities.oracle;
  if (oracle?.form === "script") return oracle.location;
  if (!pkg)
    throw new UsageError("An oracle is a file of a package, so it needs a folder.", "Name the package's folder.");
  throw new UsageError(
    oracle
      ? "This oracle injects a solved state, and so makes no moves to collect."
      : "The package declares no oracle.",
    "Declare a script under validation.capabilities.oracle; `openenv explain semantic.oracle_max` shows one.",
  );
}

/** The oracle is written for the reset of the runtime plan. */
function plannedOptions({ root, manifest: { execution } }: Package): JsonObject | undefined {
  return execution?.kind === "openenv_ws" ? readPlan(root, execution.probe_path).plan?.reset.options : undefined;
}

export async function oraclePlayer(target: Target, { maxTurns, episodeTimeout }: Settings): Promise<Player> {
  if (target.attemptOf) return solutionPlayer(target.attemptOf);
  const location = scriptOf(target.pkg);
  const { pkg, idleSandbox } = target as Required<Target> & { pkg: Package };
  const file = oracleFile(pkg, location);
  // Apart from the server, whose rewards it must earn.
  const lease = await idleSandbox([file]);
  return {
    resetOptions: plannedOptions(pkg),
    async play(episode) {
      const env = { OPENENV_SEED: String(episode.assignment.seed) };
      const script = await lease.sandbox.spawn([file.path], { env, signal: episode.signal });
      const next = playerOf(script, location, episodeTimeout * 1000);
      // A script that hangs must not outlast the episode.
      episode.signal.addEventListener("abort", () => script.stdout.destroy());
      try {
        await playMoves(episode, maxTurns, async () => {
          const action = await next({ ...episode.latest }, episode.turns);
          return moveFor(episode.presentation.tools, action);
        });
      } finally {
        script.stdin.end();
      }
    },
    close: lease.release,
  };
}
