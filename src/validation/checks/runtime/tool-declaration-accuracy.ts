import { isServed } from "../../../package/manifest/manifest.js";
import { showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { defineCheck, fail, pass, skip } from "../../check.js";
import { sharedTarget } from "../../evidence/server.js";

function repeatsIn(names: string[]): string[] {
  const seen = new Set<string>();
  return [...new Set(names.filter((name) => seen.has(name) || !seen.add(name)))];
}

export const toolDeclarationAccuracy = defineCheck({
  id: "runtime.tool_declaration_accuracy",
  dependsOn: ["runtime.startup"],
  appliesTo: (manifest) => isServed(manifest) && manifest.capabilities.declared_tools !== undefined,
  async run(context) {
    const declared = context.manifest.capabilities.declared_tools ?? [];
    const listing = await sharedTarget(context).withSession((session) => session.tools(), { fresh: true });
    if (!listing)
      return skip(
        "The server does not answer MCP, so its tools cannot be listed.",
        "Answer tools/list in `mcp` frames, or remove `declared_tools`.",
      );

    const listed = listing.tools.map(({ name }) => name);
    const at = context.package.placeOf("capabilities.declared_tools");
    const each = (names: string[], what: string, fix: string) =>
      names.map((name) => ({ at, message: `the tool ${showValue(name)} ${what}`, fix }));
    const missing = listing.isPartial ? [] : declared.filter((name) => !listed.includes(name));
    const problems = [
      ...each(
        listed.filter((name) => !declared.includes(name)),
        "is served but not declared",
        "Declare it, or stop serving it.",
      ),
      ...each(missing, "is declared but not served", "Serve it, or take it out of `declared_tools`."),
      ...each(repeatsIn(declared), "is declared twice", "Declare each tool once."),
      ...each(repeatsIn(listed), "is served twice", "Give each tool its own name."),
    ];
    const measured = { declared, listed: listed.slice(0, 200) };
    if (problems.length > 0) return fail(problems, measured);
    if (listing.isPartial)
      return skip(
        "The server lists its tools in pages, and only the first is read.",
        "List them all in one reply.",
        measured,
      );
    return pass(`The server lists the ${plural(declared.length, "declared tool")} and no other.`, measured);
  },
});
