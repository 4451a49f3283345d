import { messageOf, OpenEnvError } from "../../support/errors.js";
import { isObject } from "../../support/json.js";
import type { Description } from "../presentation.js";
import type { Target } from "./target.js";

/** Reads what the environment says of itself. It also proves that the target can be started. */
export async function describeTarget(target: Target, signal: AbortSignal | undefined): Promise<Description> {
  await using session = await target.open(signal);
  const [schemas, about] = await Promise.allSettled([session.client.schema(), session.client.metadata()]);
  signal?.throwIfAborted();
  const action = schemas.status === "fulfilled" ? schemas.value?.action : undefined;
  const summary = about.status === "fulfilled" ? about.value?.description : undefined;
  if (!isObject(action) && !target.tools) {
    const cause = schemas.status === "rejected" ? ` ${messageOf(schemas.reason)}` : "";
    throw new OpenEnvError(`The environment gives no action schema to make tools from.${cause}`, {
      fix: "Serve one at GET /schema. `openenv validate` shows what else is missing.",
    });
  }
  return { summary: typeof summary === "string" ? summary : "", actionSchema: action ?? {}, tools: target.tools };
}
