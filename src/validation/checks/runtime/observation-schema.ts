import { isServed } from "../../../package/manifest/manifest.js";
import { evaluateSchemas } from "../../../play/actions/schema-evaluation.js";
import type { Exchange } from "../../../play/session/session.js";
import { nameOfExchange } from "../../../play/session/session.js";
import type { Finding } from "../../../support/finding.js";
import { isObject, type JsonObject, showValue, valueAtPointer } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { blockedBy, defineCheck, fail, pass } from "../../check.js";
import { planEpisode, resultsOf, withoutSteps } from "../../evidence/plan-episode.js";

/** A reference that would have to be fetched. A property that is merely named `$ref` holds a schema, not text. */
function remoteReference(schema: unknown): string | undefined {
  if (typeof schema !== "object" || schema === null) return undefined;
  for (const [key, value] of Object.entries(schema)) {
    const isRemote = (key === "$ref" || key === "$dynamicRef") && typeof value === "string" && !value.startsWith("#");
    const found = isRemote ? value : remoteReference(value);
    if (found !== undefined) return found;
  }
  return undefined;
}

function envelopeProblems(exchange: Exchange): Finding[] {
  const { observation, done, reward } = exchange.data;
  const problems = [
    !isObject(observation) && `/observation is ${showValue(observation)}, not an object`,
    typeof done !== "boolean" && `/done is ${done === undefined ? "missing" : showValue(done)}, not true or false`,
    reward === undefined && "/reward is missing",
  ];
  const fix = 'Answer each reset and step with {"observation": {…}, "reward": …, "done": …}.';
  return problems.flatMap((problem) =>
    problem ? [{ message: `At ${nameOfExchange(exchange)}, ${problem}.`, fix }] : [],
  );
}

export const observationSchema = defineCheck({
  id: "runtime.observation_schema",
  dependsOn: ["runtime.startup"],
  appliesTo: isServed,
  async run(context) {
    const { description, exchanges } = await planEpisode(context);
    const { schema, lacks } = description;
    if (lacks.schema) return blockedBy("runtime.startup", "The server publishes no observation schema.");
    const remote = remoteReference([schema.observation, schema.reset_observation]);
    if (remote !== undefined) {
      return fail({
        message: `The observation schema refers to ${showValue(remote)}, outside itself.`,
        fix: "Put what it refers to under $defs.",
      });
    }
    const results = resultsOf(exchanges);
    const malformed = results.flatMap(envelopeProblems);
    if (malformed.length > 0) return fail(malformed.slice(0, 10));

    const cases = results.map(({ request, data: { observation, reward, done } }) => ({
      schema: request.type === "reset" ? (schema.reset_observation ?? schema.observation) : schema.observation,
      value: { ...(observation as JsonObject), reward, done },
    }));
    const evaluation = await evaluateSchemas(cases, context.signal);
    if (evaluation.problem !== undefined) {
      return fail({
        message: `The observation schema cannot be used: ${evaluation.problem}.`,
        fix: "Publish a plain JSON Schema, draft 2020-12.",
      });
    }
    const problems = evaluation.mismatches.slice(0, 10).map(({ index, pointer, message }) => {
      const value = valueAtPointer(cases[index]?.value, pointer);
      return {
        message: `At ${nameOfExchange(results[index] as Exchange)}, /observation${pointer} ${message}; it is ${showValue(value)}.`,
        fix: "Make the observations, with `reward` and `done` merged in, fit GET /schema. A reset of another shape goes under reset_observation.",
      };
    });
    if (problems.length > 0) return fail(problems);
    return (
      withoutSteps(context, exchanges) ??
      pass(`${plural(results.length, "observation")} fit the published schema.`, { observations: results.length })
    );
  },
});
