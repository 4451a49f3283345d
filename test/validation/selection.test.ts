import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fitsWildcard } from "../../src/support/wildcard.js";
import { choosePolicy } from "../../src/validation/engine/choose-policy.js";
import { selectChecks } from "../../src/validation/engine/selection.js";
import { loadPolicy } from "../../src/validation/policy.js";
import { validate } from "../../src/validation/validate.js";
import { servedPackage } from "../catalogue/served-package.js";
import { folderWith } from "../support/folders.js";

const wanted = async (options, level = 3) => (await selectChecks(loadPolicy("v2"), level, options)).wanted;

describe("only and skip", () => {
  it.each([
    [{ only: ["*_pinning"] }, ["static.dependency_pinning", "static.task_distribution_pinning"]],
    [{ only: ["Oracle*"] }, ["runtime.oracle_containment", "semantic.oracle_max"]],
    [{ only: ["protocol"], skip: ["runtime.*_*"] }, ["runtime.startup"]],
    [{ only: ["semantic"], skip: ["reward", "pinning.*"] }, ["semantic.resource_envelope"]],
    [{ only: ["sbom", "oci-labels"], skip: ["labels.missing"] }, ["static.sbom", "static.oci_labels"]],
  ])("%j choose %j", async (options, ids) => {
    expect(await wanted(options)).toEqual(ids);
  });

  it("keep an area to the level", async () => {
    expect(await wanted({ only: ["packaging"] }, 1)).toEqual(await wanted({}, 1));
  });

  it.each([
    [{ only: ["rewrd"] }, 3, /Did you mean reward/],
    [{ only: ["nothing.*"] }, 3, /There is no check/],
    [{ only: ["labels.missing"] }, 3, /Use --only static.oci_labels/],
    [{ skip: ["labels.mising"] }, 3, /Did you mean labels.missing/],
    [{ only: ["reward"] }, 1, /Raise the level/],
    [{ only: ["reward"], skip: ["reward"] }, 3, /No check is left/],
  ])("%j at level %i are refused", async (options, level, words) => {
    const { exitCode, message, fix } = await wanted(options, level).catch((error) => error);
    expect([exitCode, `${message} ${fix}`]).toEqual([3, expect.stringMatching(words)]);
  });

  it("give no row to a check of a pattern that does not apply, unless no other has one", async () => {
    const root = folderWith(servedPackage({ validation: { task_distribution: undefined } }));
    const rows = async (only) =>
      (await validate(root, { only, skipBuild: true })).report.results.map(({ status }) => status);
    expect(await rows(["static.manifest", "runtime.rubric*"])).toEqual(["pass"]);
    expect(await rows(["runtime.rubric*"])).toEqual(["skip"]);
  });
});

it("a wildcard matches as its regular expression does", () => {
  const word = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const agrees = (pattern, text) =>
    fitsWildcard(pattern, text) === new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", ".*")}$`).test(text);
  fc.assert(fc.property(word("ab*?"), word("ab*"), agrees), { seed: 1, numRuns: 3000 });
  expect(fitsWildcard(`${"*a".repeat(100)}b`, "a".repeat(1000))).toBe(false);
});

describe("a policy file", () => {
  const read = (text, name = "house.yaml") => choosePolicy(`${folderWith({ [name]: text })}/${name}`, 3);

  it("changes what it names of the policy that it extends", async () => {
    const policy = await read(
      "\ufeffextends: v2\r\nbounds: {max_episode_timeout_s: 7200}\r\nentries:\r\n- {check_id: static.sbom, severity: warn}\r\n",
    );
    const expected = { ...loadPolicy("v2"), policy_version: "house.yaml" };
    expected.bounds.max_episode_timeout_s = 7200;
    expected.entries.find(({ check_id }) => check_id === "static.sbom").severity = "warn";
    expect(policy).toEqual(expected);
  });

  it("may be a copy of a built-in one, which keeps its name only while it is unchanged", async () => {
    const copy = loadPolicy("v2");
    expect(await read(JSON.stringify(copy, null, "\t"), "p.json")).toEqual(copy);
    copy.entries.splice(1, 1);
    expect(await read(JSON.stringify(copy), "p.json")).toEqual({ ...copy, policy_version: "v2+p.json" });
  });

  it.each([
    ["", /entries: is required/],
    ["- a", /the policy: must be a mapping/],
    ["extends: v2\nbonds: {}", /house.yaml:2: bonds: .*did you mean `bounds`/],
    ["entries:\n- {check_id: static.sbon, severity: warn}", /:2: .*no check static.sbon Did you mean static.sbom/],
    ["entries:\n- {check_id: static.sbom, severity: warning}", /Write `warn`/],
    ["entries: [", /is not valid YAML/],
  ])("%j is refused", async (text, words) => {
    const { exitCode, message, fix } = await read(text).catch((error) => error);
    expect([exitCode, `${message} ${fix}`]).toEqual([3, expect.stringMatching(words)]);
  });
});
