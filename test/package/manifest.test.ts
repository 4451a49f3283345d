import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { schemas, schemaText } from "../../scripts/schemas.mjs";
import { UnreadableFile } from "../../src/package/files/read.js";
import { parseYaml } from "../../src/package/manifest/yaml.js";
import { readPackage } from "../../src/package/read.js";
import { formatFinding } from "../../src/support/finding.js";
import { decodeText, encodeText } from "../../src/support/text.js";
import { folderWith } from "../support/folders.js";

const CLEAN = `name: задача
version: "1.10"
validation:
  reward:
    floor_margin: 0.5
  resources:
    cpu: 1
    memory_mb: 1024
    disk_mb: 512
    episode_timeout_s: 60
  capabilities:
    verifier: {kind: reward_channel}
    set_state: true
  types:
    tags: ["no", y]
`;

const read = (manifest, files = {}) => readPackage(folderWith({ "openenv.yaml": manifest, ...files }));
const problemsOf = async (manifest) => (await read(manifest)).problems.map(formatFinding);
const utf16 = (text) => Buffer.from(text, "utf16le");

describe("a manifest as people save it", () => {
  it.each([
    ["a BOM", `\uFEFF${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["UTF-16 LE", utf16(`\uFEFF${CLEAN}`)],
    ["UTF-16 BE", utf16(`\uFEFF${CLEAN}`).swap16()],
    ["UTF-16 without a mark", utf16(CLEAN)],
    ["quoted numbers", CLEAN.replace("1024", '"1024"').replace("0.5", "'0.5'")],
    ["numbers spelt otherwise", CLEAN.replace("1024", "1_024").replace("512", "512.0").replace("60", "6e1")],
    ["yes for true", CLEAN.replace("true", "yes")],
    ["unquoted text", CLEAN.replace('"1.10"', "1.10").replace('"no"', "no")],
    ["anchors and merge keys", `small: &small {cpu: 1, memory_mb: 1}\n${CLEAN.replace("cpu: 1\n", "<<: *small\n")}`],
    ["a repeated key", CLEAN.replace("cpu: 1", "cpu: 9\n    cpu: 1")],
    ["keys of the author's", `${CLEAN}tasks: [{id: 1}]\n__proto__: {a: 1}\n`],
  ])("reads the same with %s", async (_, variant) => {
    const { manifest, problems } = await read(variant);
    expect(problems).toEqual([]);
    expect(manifest).toEqual((await read(CLEAN)).manifest);
    expect(manifest).toMatchObject({ name: "задача", version: "1.10", types: { tags: ["no", "y"] } });
  });

  it("notes what the reference would refuse or drop", async () => {
    const { notes } = await read(`${CLEAN.replace('"1.10"', "1.0")}  author: me\n`);
    expect(notes.map(formatFinding)).toEqual([
      expect.stringMatching(/:2: version: is read as the text "1.0"/),
      expect.stringMatching(/:16: author: .* no effect/),
    ]);
  });

  it("saves any text again as it was", () => {
    const saved = fc.record({
      text: fc
        .array(fc.string({ unit: "grapheme" }).filter((line) => !/[\0\r\n\uFEFF]/.test(line)))
        .map((lines) => `a\n${lines.join("\n")}`),
      encoding: fc.constantFrom("utf-8", "utf-16le", "utf-16be"),
      bom: fc.boolean(),
      lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
    });
    fc.assert(
      fc.property(saved, (file) => void expect(decodeText(encodeText(file))).toEqual({ ...file })),
      { seed: 1 },
    );
  });
});

describe("a broken manifest", () => {
  it("has all its faults named at once, each at its line", async () => {
    const broken = `${CLEAN.replace("1024", "lots").replace("floor_margin", "range: [1, 0]\n    floor_margn")}  netwrok: {mode: no-network}\n  oracle: x\n`;
    expect(await problemsOf(broken)).toEqual([
      "openenv.yaml:5: reward.range: must be strictly increasing",
      "openenv.yaml:6: reward.floor_margn: is not a known key; did you mean `floor_margin`?",
      'openenv.yaml:9: resources.memory_mb: must be a whole number, not "lots"',
      "openenv.yaml:17: netwrok: is not a known key; did you mean `network`?",
      "openenv.yaml:18: oracle: belongs under `capabilities`",
    ]);
  });

  it("points at the value", async () => {
    const [{ at }] = (await read(CLEAN.replace("1024", "lots"))).problems;
    expect(at).toEqual({ file: "openenv.yaml", line: 8, column: 16, length: 4, excerpt: "    memory_mb: lots" });
  });

  it.each([
    ["  network: {allowed_hosts: [a.example]}", /allowlist/],
    ["  network: {mode: allowlist}", /at least one host/],
    ["  network: {mode: no_network}", /must be "public" or/],
    ["  judge: {model: m, version: v}", /needs `llm_judged: true`/],
    ["  execution: {kind: harbor_task}", /openenv_ws/],
    ["  execution:", /execution: must be a mapping/],
    ["  execution: {dockerfile: ../Dockerfile}", /inside the package/],
    ["  execution: {probe_path: ./}", /inside the package/],
    ["  execution: {context: 'C:\\x'}", /inside the package/],
    ["  execution: {requires_credentials: 'no'}", /true or false/],
    ["\tfoo: 1", /not valid YAML/],
    ["a:\u00a0b\nc: d", /:16: .*no-break/],
    ["a: *missing", /no anchor/],
    ["---\nb: 1", /several documents/],
  ])("refuses %j", async (line, problem) => {
    expect(await problemsOf(`${CLEAN}${line}\n`)).toEqual([expect.stringMatching(problem)]);
  });

  const bomb = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`).join(
    "\n",
  );
  it.each([
    ["nothing", "", /is empty/],
    ["a list", "- a", /must be a mapping/],
    ["Windows-1252", Buffer.from("name: a\nnote: caf\xe9\n", "latin1"), /:2: is not valid UTF-8/],
    ["too many bytes", `a: ${"x".repeat(300_000)}`, /over the limit of 256 KiB/],
    ["deep nesting", `a: ${"[".repeat(100_000)}`, /more than 64 levels/],
    ["deep nesting of mappings", `a: ${"{a: ".repeat(20_000)}`, /more than 64 levels/],
    ["an alias that holds itself", "a: &a [*a]", /more than 64 levels/],
    ["aliases that multiply", `a0: &a0 x\n${bomb}`, /more than 100000 values/],
  ])("names the cause for %s", async (_, manifest, problem) => {
    expect(await problemsOf(manifest)).toEqual([expect.stringMatching(problem)]);
  });

  it("never throws, whatever stands in a field", async () => {
    const fields = [
      "name",
      "version",
      "validation",
      ...[
        "reward",
        "reward.range",
        "resources",
        "resources.gpu_types",
        "capabilities",
        "capabilities.verifier",
        "capabilities.oracle",
        "judge",
        "network",
        "execution",
        "types.tags",
      ].map((field) => `validation.${field}`),
    ];
    const property = fc.asyncProperty(
      fc.constantFrom(...fields),
      fc.jsonValue({ maxDepth: 2 }),
      async (field, value) => {
        const document = parse(CLEAN);
        const keys = field.split(".");
        keys.slice(0, -1).reduce((parent, key) => parent[key], document)[keys.at(-1)] = value;
        const { declaration, problems } = await read(stringify(document));
        expect(problems.length === 0).toBe(declaration === "valid");
        for (const { at, fix } of problems) expect([at.file, typeof fix]).toEqual(["openenv.yaml", "string"]);
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 300 });
  });
});

describe("YAML", () => {
  it("gives back any data that was written", () => {
    // Python takes a number such as 1e21 for text.
    const data = fc.jsonValue({ maxDepth: 3 }).filter((value) => !/"<<"|\de/.test(JSON.stringify(value)));
    fc.assert(
      fc.property(
        data,
        (value) =>
          void expect(JSON.stringify(parseYaml("a", stringify(value, { version: "1.1" })).root.value)).toBe(
            JSON.stringify(value),
          ),
      ),
      { seed: 3 },
    );
  });

  it("either reads a text or says where it cannot", () => {
    const pieces = fc.array(
      fc.constantFrom(
        "a",
        ": ",
        "\n",
        "  ",
        "- ",
        "&x ",
        "*x",
        "<<",
        "[",
        "]",
        "{",
        "}",
        ",",
        '"',
        "? ",
        "!!set ",
        "!!omap ",
        "!!binary ",
        "|",
        "#",
        "1",
      ),
      { maxLength: 14 },
    );
    const property = fc.property(pieces, (parts) => {
      try {
        expect(parseYaml("a", parts.join("")).placeOf(["a", "b"]).file).toBe("a");
      } catch (error) {
        expect(error).toBeInstanceOf(UnreadableFile);
      }
    });
    fc.assert(property, { seed: 4, numRuns: 3000 });
  });
});

it("ships the schemas that scripts/schemas.mjs describes", () => {
  for (const name of Object.keys(schemas))
    expect(readFileSync(`schemas/${name}.schema.json`, "utf8")).toBe(schemaText(name));
});
