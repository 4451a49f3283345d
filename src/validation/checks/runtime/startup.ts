import type { WireFault } from "../../../play/wire/fault.js";
import type { Finding } from "../../../support/finding.js";
import type { JsonObject } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import type { CheckContext } from "../../check.js";
import { defineCheck, fail, pass } from "../../check.js";
import { builtImage } from "../../evidence/built-image.js";
import { declaredAppFindings } from "../../evidence/declared-app.js";
import { firstEpisode, stepsOf } from "../../evidence/plan-episode.js";
import { portOf } from "../../evidence/server.js";
import { taskStartup } from "../../trials/runtime-checks.js";

const findingOf = ({ message, fix, log }: WireFault): Finding => ({ message, fix, detail: log || undefined });

async function launchFacts(context: CheckContext): Promise<JsonObject> {
  const { name } = await context.provider();
  const { port, origin } = await portOf(context);
  return { provider: name, image_ref: await builtImage(context), port: { value: port, origin } };
}

export const startup = defineCheck({
  id: "runtime.startup",
  async run(context) {
    const { description, exchanges, fault } = await firstEpisode(context);
    const steps = stepsOf(exchanges).length;
    const measured = { ...(!context.server && (await launchFacts(context))), steps };
    const { socket, schema, health } = description.lacks;
    const faults: Finding[] = [
      socket && { ...findingOf(socket), code: "server.http_only" },
      health && { ...findingOf(health), code: "server.no_health" },
      schema && { ...findingOf(schema), code: "server.no_schema" },
      fault && { ...findingOf(fault), code: "server.plan_failed" },
    ].filter((finding) => finding !== undefined);
    if (faults.length === 0)
      return pass(
        `The server started, and answered a reset and ${plural(steps, "step")}.`,
        measured,
        await declaredAppFindings(context),
      );
    // A server that resets can be played, unless it would hang at every turn.
    const isPassable = !fault || (exchanges.length > 0 && (fault.kind === "refused" || fault.exit !== undefined));
    return { ...fail(faults, measured), isPassable };
  },
  runOnTask: taskStartup,
});
