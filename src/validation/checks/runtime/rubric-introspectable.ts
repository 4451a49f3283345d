import { isServed } from "../../../package/manifest/manifest.js";
import { showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { defineCheck, fail, passUnless } from "../../check.js";
import { readRubricTree } from "../../evidence/rubric-tree.js";
import { requireTelemetry } from "../../evidence/telemetry.js";

export const rubricIntrospectable = defineCheck({
  id: "runtime.rubric_introspectable",
  dependsOn: ["runtime.startup"],
  appliesTo: (manifest) => isServed(manifest) && manifest.capabilities.rubric_tree,
  async run(context) {
    const { telemetry } = await requireTelemetry(context);
    const tree = telemetry.rubric_error
      ? `the server reports ${showValue(telemetry.rubric_error)}`
      : readRubricTree(telemetry.rubric);
    if (typeof tree === "string") {
      return fail({
        at: context.package.placeOf("capabilities.rubric_tree"),
        message: `the rubric cannot be read: ${tree}`,
        fix: "Compute the reward with a rubric that the server can show, or remove `rubric_tree`.",
      });
    }
    const opaque = [...tree.values()]
      .filter((node) => !node.config_available)
      .map(({ name }) => ({
        message: `The rubric's node ${showValue(name)} does not show its configuration.`,
        fix: "Let every node report its settings.",
      }));
    return passUnless(opaque, `The rubric has ${plural(tree.size, "node")}, each with its configuration.`, {
      nodes: [...tree.keys()],
    });
  },
});
