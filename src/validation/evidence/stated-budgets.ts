import { readCard } from "../../package/card/card.js";
import { imageStages, readDockerfile } from "../../package/dockerfile/dockerfile.js";
import { readText, unlessUnreadable } from "../../package/files/read.js";
import { parseYaml } from "../../package/manifest/yaml.js";
import type { Package } from "../../package/package.js";
import type { Place } from "../../support/finding.js";
import { entryOf, tableAt } from "../../support/json.js";

export type BudgetField = "cpu" | "memory_mb" | "disk_mb" | "gpus";

/** A budget that the package states somewhere other than in its declaration. */
export interface StatedBudget {
  field: BudgetField;
  value: number;
  /** How the declaration must stand to it. */
  relation: "equal" | "at least" | "at most";
  /** Such as "resources.memory". */
  by: string;
  at: Place;
}

const MEBIBYTES: Record<string, number> = { b: 2 ** -20, k: 2 ** -10, m: 1, g: 2 ** 10, t: 2 ** 20 };

/** A size such as `512m`, `2Gi` or `8 GB` in MiB. A bare number counts only where `unit` says what it is. */
function mebibytes(value: unknown, unit?: string): number | undefined {
  const [, amount, written] = /^(\d+(?:\.\d+)?) ?(?:([bkmgt])i?b?)?$/i.exec(String(value)) ?? [];
  const factor = entryOf(MEBIBYTES, written?.toLowerCase() ?? unit ?? "");
  return amount && factor ? Math.round(Number(amount) * factor) : undefined;
}

function cores(value: unknown): number | undefined {
  const [, amount, thousandths] = /^(\d+(?:\.\d+)?)(m)?$/.exec(String(value)) ?? [];
  return amount ? Number(amount) / (thousandths ? 1000 : 1) : undefined;
}

/** Reads keys such as `vcpu`, `memory_gb`, `min_ram` and `mem_limit`. */
function budgetsIn(
  section: unknown,
  path: string[],
  placeOf: (path: string[]) => Place,
  bareUnit?: string,
): StatedBudget[] {
  return Object.entries(tableAt(section)).flatMap(([key, written]) => {
    const [, bound, what, unit] =
      /^(?:(min|max)_)?(v?cpus?|cpu_cores|mem_limit|memory|ram|disk|storage)(?:_([mg])i?b)?$/.exec(key) ?? [];
    if (!what) return [];
    const field = what.includes("cpu") ? "cpu" : /^(?:disk|storage)/.test(what) ? "disk_mb" : "memory_mb";
    const value = field === "cpu" ? cores(written) : mebibytes(written, unit ?? bareUnit);
    const relation = bound === "min" ? "at least" : bound === "max" ? "at most" : "equal";
    return value ? { field, value, relation, by: [...path, key].join("."), at: placeOf([...path, key]) } : [];
  });
}

const MANIFEST_SECTIONS = [
  "resources",
  "hardware",
  "runtime",
  "environment",
  "docker",
  "deployment",
  "infrastructure",
  "constraints",
];

function inManifest({ document, placeOf, task }: Package): StatedBudget[] {
  if (task) return task.budgets.map((budget) => ({ ...budget, relation: "equal", by: budget.at.file }));
  return MANIFEST_SECTIONS.flatMap((name) => [[name], [name, "resources"], [name, "limits"]]).flatMap((path) =>
    budgetsIn(tableAt(document, ...path), path, (keys) => placeOf(keys.join("."))),
  );
}

/** Of a Compose file's services, only a sole one that is built here is known to be the environment. */
function inCompose({ root }: Package): StatedBudget[] {
  return ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"].flatMap((file) => {
    const text = readText(root, file)?.text;
    if (text === undefined) return [];
    const yaml = parseYaml(file, text);
    const services = Object.entries(tableAt(yaml.root.value, "services"));
    const [own, ...others] =
      services.length === 1 ? services : services.filter(([, service]) => tableAt(service).build);
    if (!own || others.length > 0) return [];
    return [[], ["deploy", "resources", "limits"]].flatMap((below) =>
      budgetsIn(tableAt(own[1], ...below), ["services", own[0], ...below], (path) => yaml.placeOf(path), "b"),
    );
  });
}

const SPACE_HARDWARE = { "cpu-basic": { cpu: 2, memory_mb: 16_384 }, "cpu-upgrade": { cpu: 8, memory_mb: 32_768 } };

function inCard(source: Package): StatedBudget[] {
  const card = readCard(source);
  const flavor = card?.values.suggested_hardware;
  const size = entryOf(SPACE_HARDWARE, String(flavor));
  if (!card || !size) return [];
  const common = {
    relation: "at most",
    by: `the Space's ${flavor} hardware`,
    at: card.placeOf("suggested_hardware"),
  } as const;
  return Object.entries({ ...size, gpus: 0 }).map(([field, value]) => ({
    field: field as BudgetField,
    value,
    ...common,
  }));
}

/** A heap that may grow past the container's memory ends in a kill instead of a collection. */
function inDockerfile(source: Package, buildArgs?: Record<string, string>): StatedBudget[] {
  const dockerfile = readDockerfile(source, buildArgs);
  return (dockerfile ? imageStages(dockerfile) : [])
    .flatMap((stage) => stage.instructions)
    .flatMap(({ keyword, words, at }) => {
      const heap = /^(?:ENV|CMD|ENTRYPOINT)$/.test(keyword) ? words.join(" ") : "";
      const [by, node, java] = /--max[-_]old[-_]space[-_]size=(\d+)|-Xmx(\d+[kmg])/i.exec(heap) ?? [];
      const value = mebibytes(node ?? java, "m");
      return by && value ? ({ field: "memory_mb", value, relation: "at least", by, at } as const) : [];
    });
}

/** A file that cannot be read states nothing; the check that needs the file reports it. */
export const statedBudgets = (source: Package, buildArgs?: Record<string, string>): StatedBudget[] =>
  [inManifest, inCompose, inCard, inDockerfile].flatMap((read) =>
    unlessUnreadable(
      () => read(source, buildArgs),
      () => [],
    ),
  );

/** People write 2 GB for both 2000 and 2048 MiB. */
export function agreesWith(declared: number, { field, value, relation }: StatedBudget): boolean {
  const slack = field.endsWith("_mb") ? value * 0.075 : 0;
  return (
    (relation === "at most" || declared >= value - slack) && (relation === "at least" || declared <= value + slack)
  );
}
