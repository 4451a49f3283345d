import { describe, expect, it } from "vitest";
import { validate } from "../../src/validation/validate.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";
import { loadCatalogue } from "./catalogue.js";

export const catalogue = await loadCatalogue();

/** Far fewer than the default, and with no time box, so that a case is quick and the same under any load. */
export const EPISODES = 400;

/** Validates these files, under the process provider unless the options say otherwise. */
export function validateFiles(files, options = {}) {
  const build = { network: process.env.OPENENV_BUILD_NETWORK, ...options.build };
  return validate(folderWith(files), { provider: "process", episodes: EPISODES, ...options, build });
}

/** The row of one check, run alone. */
export async function resultOf(id, files, options = {}) {
  const { report } = await validateFiles(files, { only: [id], ...options });
  return report.results.find(({ check_id }) => check_id === id);
}

/** What the rows that failed or erred say. */
export const faultsIn = ({ results }) =>
  results
    .flatMap(({ status, check_id, evidence }) => (["fail", "error"].includes(status) ? `${check_id}: ${evidence}` : []))
    .join("\n");

async function optionsOf(entry) {
  const own = typeof entry.options === "function" ? await entry.options() : entry.options;
  return { provider: entry.engine ? "docker" : "process", ...own };
}

function describeCases(title, cases, test) {
  const suite = (some) => () => {
    for (const entry of some) {
      const tags = entry.fails?.startsWith("static.") ? [] : ["long"];
      it(entry.missed ? `not yet: ${entry.name}` : entry.name, { tags }, () => test(entry));
    }
  };
  const [contained, plain] = [cases.filter((entry) => entry.engine), cases.filter((entry) => !entry.engine)];
  if (plain.length > 0) describe(title, suite(plain));
  if (contained.length > 0) describeWith([engine], `${title}, in a container`, suite(contained));
}

/** A test for each package of the catalogue that must fail this check. */
export function describeFaults(id) {
  describeCases(
    `${id} fails`,
    catalogue.filter(({ fails }) => fails === id),
    async (entry) => {
      const { report } = await validateFiles(entry.files(), { only: [id], ...(await optionsOf(entry)) });
      const result = report.results.find(({ check_id }) => check_id === id);
      if (entry.missed) return expect(result.status).toBe("pass");
      expect(result.status, report.results.flatMap(({ evidence }) => evidence).join("\n")).toBe("fail");
      const evidence = result.evidence.join("\n");
      if (entry.sees) expect(evidence, evidence).toMatch(entry.sees);
      const faults = result.measured.findings.filter(({ level }) => level === "fault");
      if (entry.code) expect(faults.map(({ code }) => code).join()).toMatch(entry.code);
      expect(result.remediation).toBeTruthy();
    },
  );
}

/** A test for each sound package among these cases: no check may fail or err. */
export function describeSound(title, cases) {
  describeCases(
    title,
    cases.filter(({ fails }) => !fails),
    async (entry) => {
      const { report } = await validateFiles(entry.files(), await optionsOf(entry));
      expect(faultsIn(report)).toEqual("");
      expect(report.results.find(({ check_id }) => check_id === "runtime.startup")?.status ?? "pass").toBe("pass");
    },
  );
}

/** One check's faults and warnings, each as a line. */
export async function findingsOf(id, files, episodes = 800) {
  const { measured } = await resultOf(id, files, { episodes });
  return measured.findings
    .filter(({ level }) => level !== "note")
    .map(({ level, code, message }) => `${level} ${code}: ${message}`);
}
