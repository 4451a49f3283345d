import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { CheckEnded, fail, pass } from "../../src/validation/check.js";
import { loadPolicy } from "../../src/validation/policy.js";
import { validate } from "../../src/validation/validate.js";
import { dockerfile, servedPackage } from "../catalogue/served-package.js";
import { folderWith } from "../support/folders.js";

const packageWith = (waivers, files = {}) =>
  folderWith(servedPackage({ files: { "validation/options.yaml": stringify({ waivers }), ...files } }));

/** The report of one check of one's own, and of another that needs it. */
async function reportOf(run, waivers, options = {}) {
  const checks = [
    { id: "house.rule", run },
    { id: "house.next", dependsOn: ["house.rule"], run: () => pass("seen") },
  ];
  const entries = checks.map(({ id }) => ({ check_id: id, level: 1, lane: "local", severity: "fail" }));
  const policy = { ...loadPolicy("v2"), policy_version: "house", entries };
  const withReasons = waivers.map((waiver) => ({ code: "own.fault", reason: "Meant.", ...waiver }));
  return (await validate(packageWith(withReasons), { checks, policy, skipBuild: true, ...options })).report;
}

const IN_FILE = { code: "own.fault", message: "seen", fix: "Change it.", at: { file: "server/app.py" } };
const IN_TASKS = { code: "own.fault", message: "seen", data: { tasks: ["train/1", "train/17"] } };

describe("a waiver", () => {
  it("makes a fault a note with its reason, and lets the checks after it run", async () => {
    const { verdict, results } = await reportOf(() => fail(IN_FILE), [{}]);
    expect([verdict, results[1].status]).toEqual(["pass", "pass"]);
    expect(results[0]).toMatchObject({
      evidence: ["It passes with 1 finding waived.", "server/app.py: seen (waived: Meant.)"],
      remediation: null,
      measured: { findings: [{}, { code: "own.fault", level: "note", waived: "Meant." }] },
    });
  });

  it.each([
    ["pass", IN_FILE, [{ where: "server/app.py" }]],
    ["pass", IN_FILE, [{ where: ".\\server\\*" }]],
    ["pass", IN_FILE, [{ code: "house.rule" }]],
    ["fail", IN_FILE, [{ where: "app.py" }]],
    ["fail", IN_FILE, [{ code: "own.other" }]],
    ["pass", IN_TASKS, [{ where: "train/1" }, { where: "train/17" }]],
    ["pass", IN_TASKS, [{ where: "train/*" }]],
    ["fail", IN_TASKS, [{ where: "train/1" }]],
    ["fail", { code: "own.fault", message: "seen", data: { tasks: [] } }, [{ where: "train/1" }]],
  ])("gives %s for %j with %j, and warns if it waived nothing", async (verdict, finding, waivers) => {
    const report = await reportOf(() => fail(finding), waivers);
    const codes = report.results.flatMap(({ measured }) => measured.findings.map(({ code }) => code));
    expect([report.verdict, codes.includes("waiver.unused")]).toEqual([verdict, verdict === "fail"]);
  });

  it("names the tasks that it leaves uncovered", async () => {
    const { results } = await reportOf(() => fail(IN_TASKS), [{ where: "train/1" }]);
    expect(results[0].evidence[1]).toBe(
      "validation/options.yaml:2: the waiver of own.fault for train/1 does not cover train/17",
    );
  });

  it("hides no other fault, however many findings it covers", async () => {
    const many = Array.from({ length: 80 }, (_, line) => ({ ...IN_FILE, message: `seen ${line}` }));
    const { verdict, results } = await reportOf(() => fail([...many, { code: "own.other", message: "last" }]), [{}]);
    expect([verdict, ...results[0].evidence.slice(-2)]).toEqual(["fail", "last", "30 more findings are left out."]);
  });

  it("does not pass a check that its fault ended", async () => {
    const ends = () => Promise.reject(new CheckEnded(fail(IN_FILE)));
    const { verdict, results } = await reportOf(ends, [{}]);
    expect([verdict, results[0].evidence[1]]).toEqual(["fail", expect.stringContaining("that fault ends its check")]);
  });

  it("is ignored on request, while a skipped code still counts", async () => {
    const verdict = async (options) => (await reportOf(() => fail(IN_FILE), [{}], options)).verdict;
    expect(await verdict({ waivers: false })).toBe("fail");
    expect(await verdict({ waivers: false, skip: ["own.fault"] })).toBe("pass");
  });
});

describe("waivers of built-in checks", () => {
  const rows = async (waivers, files) => {
    const root = packageWith(
      waivers.map((code) => ({ code, reason: "Meant." })),
      files,
    );
    const { report } = await validate(root, { level: "static", skipBuild: true });
    return Object.fromEntries(report.results.map((row) => [row.check_id, row]));
  };

  it("leave a check that has not seen the image skipped", async () => {
    const Dockerfile = `${dockerfile({ steps: "COPY gone.txt ./" })}LABEL org.opencontainers.image.title=other\n`;
    const found = await rows(["layout.missing_source", "labels.wrong"], { Dockerfile });
    for (const id of ["static.layout", "static.oci_labels"])
      expect(found[id]).toMatchObject({
        status: "skip",
        evidence: [expect.any(String), expect.stringContaining("Meant.")],
      });
  });

  it("are called unused only where their check ran, or their code is unknown", async () => {
    const found = Object.values(await rows(["pinning.install", "hygiene.cache", "labels.mising"]));
    const warnings = found.flatMap(({ measured }) => measured.findings.filter(({ level }) => level === "warning"));
    expect(warnings.map(({ at, fix }) => [at.line, fix])).toEqual([
      [6, "Did you mean labels.missing?"],
      [2, "Remove it."],
    ]);
  });
});
