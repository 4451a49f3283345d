import { type Plan, readPlan, resetData } from "../../package/manifest/plan.js";
import type { Exchange } from "../../play/wire/connection.js";
import { orFault, WireFault } from "../../play/wire/fault.js";
import { requestHttp, requestJson } from "../../play/wire/http.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { type CheckContext, CheckEnded, fail, type Outcome, perRun, skip, skipFor } from "../check.js";
import { requireStartable, type Server, wireOptions, withServer } from "./server.js";
import { playActions, stepsOf, transcriptOf } from "./transcript.js";

const RESET_ONLY: Plan = {
  plan_schema_version: "1",
  reset: { episode_id: "validation-probe", seed: 42, options: {} },
  actions: [],
};

/** The declared runtime plan, or a bare reset for a package that declares none. Fails the check if it is broken. */
export const runtimePlan = perRun((context): Plan => {
  const { execution } = context.manifest;
  if (execution?.kind !== "openenv_ws") return RESET_ONLY;
  const { plan, problems } = readPlan(context.package.root, execution.probe_path);
  if (!plan) throw new CheckEnded(fail(problems));
  context.addArtifact("runtime-plan.json", plan);
  return plan;
});

/** Why a check that needs actions cannot run; undefined if the episode had steps. */
export function withoutSteps(context: CheckContext, exchanges: Exchange[]): Outcome | undefined {
  if (stepsOf(exchanges).length > 0) return undefined;
  return runtimePlan(context) === RESET_ONLY
    ? skipFor({
        code: "plan.missing",
        message: "The package declares no runtime plan, so only a reset was played.",
        fix: "Write one, and name it in validation.execution.probe_path.",
        fixable: true,
      })
    : skip(
        "The episode was done at its reset, so no step was played.",
        "Give the plan a reset that starts an episode.",
      );
}

export interface MeasuredEpisode {
  plan: Plan;
  /** The whole answer to `GET /schema`. It has `observation`. */
  schema: JsonObject;
  exchanges: Exchange[];
}

/** Many published servers answer over HTTP alone, where the reference keeps no episode between requests. */
async function explainMissingSocket(context: CheckContext, server: Server, fault: WireFault): Promise<WireFault> {
  const reset = await orFault(requestHttp(server.url, "/reset", { ...wireOptions(context), body: {} }));
  if (reset instanceof WireFault || reset.status === 404 || reset.status === 405) {
    return new WireFault(fault.kind, `${fault.message} It has no POST /reset either.`, {
      code: fault.code,
      fix: "Serve the environment's reset, step and state on /ws.",
    });
  }
  const answer = reset.status === 200 ? "200" : `${reset.status} (${reset.text.slice(0, 200)})`;
  return new WireFault(
    fault.kind,
    `The server is alive but HTTP-only: POST /reset answers ${answer}, and there is no WebSocket at /ws.`,
    {
      code: fault.code,
      fix: "Trainers play episodes over /ws. Serve it with the reference's create_app (uvicorn needs the websockets package), or add that route.",
    },
  );
}

async function fetchSchema(context: CheckContext, server: Server): Promise<JsonObject> {
  const fix = 'Serve GET /schema with the JSON Schemas under "action", "observation" and "state".';
  const schema = await orFault(requestJson(server.url, "/schema", wireOptions(context)));
  if (schema instanceof WireFault) throw new WireFault(schema.kind, schema.message, { code: schema.code, fix });
  if (isObject(schema) && "observation" in schema) return schema;
  throw new WireFault("malformed", 'The answer to GET /schema has no "observation".', { fix });
}

/** The plan, played once on a server that nothing else has touched. */
export const measuredEpisode = perRun(async (context): Promise<MeasuredEpisode> => {
  requireStartable(context);
  await context.provider();
  const plan = runtimePlan(context);
  return withServer(context, async (server) => {
    const schema = await orFault(fetchSchema(context, server));
    const opened = await orFault(server.connect());
    if (opened instanceof WireFault)
      throw opened.kind === "timeout" ? opened : await explainMissingSocket(context, server, opened);
    await using connection = opened;
    if (schema instanceof WireFault) throw schema;
    context.addArtifact("collector-evidence.json", { schema });
    const exchanges: Exchange[] = [];
    try {
      return { plan, schema, exchanges: await playActions(connection, resetData(plan), plan.actions, exchanges) };
    } finally {
      context.addArtifact(
        "collector-trace.json",
        exchanges.map(({ request, data }) => ({ operation: request.type, request, response: data })),
      );
      context.addArtifact("transcripts/plan.json", transcriptOf("plan", plan.reset.seed, exchanges));
    }
  });
});

/** Plays the plan on a new connection, with its own seed or another. */
export async function replayPlan(server: Server, plan: Plan, seed?: number): Promise<Exchange[]> {
  await using connection = await server.connect();
  return await playActions(connection, resetData(plan, seed), plan.actions);
}

/** The plan's seed, `offset` further on. */
export const seedAfter = ({ reset }: Plan, offset: number): number => (reset.seed + offset) % 2 ** 32;
