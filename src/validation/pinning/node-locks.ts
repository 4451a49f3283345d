import { isObject, type JsonObject, tableAt, valueAt } from "../../support/json.js";
import { isCommit, isNumberedTag, isVersionedUrl } from "./versions.js";

const EXACT_VERSION = /^[=v]?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/;
const LOCAL = /^(?:file:|link:|workspace:|portal:|\.{0,2}\/|\.{1,2}$)|^[^:]+\.(?:tgz|tar\.gz)$/;

/** What a `package.json`, or a lock's copy of it, asks for by name. */
export function declaredRanges(project: unknown): Map<string, string> {
  const groups = ["devDependencies", "dependencies", "optionalDependencies"].map((key) => tableAt(project, key));
  return new Map(
    groups.flatMap(Object.entries).map(([name, range]) => [name, String(tableAt(range).specifier ?? range)]),
  );
}

/** Whether the part after a package's name can mean only one thing. */
export function isExactRange(range: string): boolean {
  if (range.startsWith("npm:")) return isExactRange(/^npm:@?[^@]+@(.*)$/.exec(range)?.[1] ?? "");
  const revision = /#(.+)$/.exec(range)?.[1];
  if (revision) return isCommit(revision) || (isNumberedTag(revision) && !revision.startsWith("semver:"));
  return EXACT_VERSION.test(range) || LOCAL.test(range) || (/^https?:/.test(range) && isVersionedUrl(range));
}

/** Whether an argument of `npm install`, such as `@scope/name@1.2.3`, can mean only one thing. */
export const isExactArgument = (argument: string): boolean =>
  isExactRange(argument) || isExactRange(/^@?[^@]+@(.*)$/.exec(argument)?.[1] ?? "");

function compareRanges(declared: Map<string, string>, locked: Map<string, string>): string | undefined {
  const missing = [...declared.keys()].filter((name) => !locked.has(name));
  if (missing.length > 0) return `it lacks ${missing.join(", ")}`;
  const changed = [...declared].find(([name, range]) => locked.get(name) !== range);
  return changed && `it was made for ${changed[0]}@${locked.get(changed[0])}, where ${changed[1]} is asked for`;
}

/** Whether Node would find `name` from the folder `from`. */
function isReachable(packages: JsonObject, from: string, name: string): boolean {
  for (let folder = from; folder; folder = folder.slice(0, Math.max(folder.lastIndexOf("/"), 0))) {
    if (packages[`${folder}/node_modules/${name}`]) return true;
  }
  return Boolean(packages[`node_modules/${name}`]);
}

export async function npmLockDrift(project: JsonObject, lock: JsonObject): Promise<string | undefined> {
  const packages = tableAt(lock, "packages");
  const optional = tableAt(project, "optionalDependencies");
  const entryOf = (name: string): JsonObject =>
    tableAt(packages[`node_modules/${name}`] ?? valueAt(lock, ["dependencies", name]));
  const declared = [...declaredRanges(project)].filter(([name]) => !Object.hasOwn(optional, name));
  const missing = declared.filter(([name]) => !entryOf(name).version && !entryOf(name).link).map(([name]) => name);
  if (missing.length > 0) return `it lacks ${missing.join(", ")}`;
  const recorded = declaredRanges(packages[""]);
  for (const [name, range] of declared) {
    const version = String(entryOf(name).version);
    if (range === version || (recorded.get(name) === range && !EXACT_VERSION.test(range))) continue;
    // npm takes any locked version that fits the range, even if the range has changed since.
    const { default: semver } = await import("semver");
    if (semver.validRange(range) && semver.valid(version) && !semver.satisfies(version, range)) {
      return `it has ${name} ${version}, where ${range} is asked for`;
    }
  }
  for (const [folder, entry] of Object.entries(packages)) {
    if (!isObject(entry) || entry.optional || !folder.includes("node_modules/")) continue;
    const lost = Object.keys(tableAt(entry, "dependencies")).find((name) => !isReachable(packages, folder, name));
    if (lost) return `it lacks ${lost}, which ${folder.split("node_modules/").at(-1)} needs`;
  }
  return undefined;
}

export function pnpmLockDrift(project: JsonObject, lock: JsonObject): string | undefined {
  const importer = tableAt(lock, "importers")["."] ?? lock;
  const declared = declaredRanges(project);
  const locked = new Map([
    ...declaredRanges(importer),
    ...declaredRanges({ dependencies: tableAt(importer, "specifiers") }),
  ]);
  for (const name of Object.keys(tableAt(lock, "overrides"))) declared.delete(name);
  const isEmpty = Object.keys(tableAt(lock, "packages")).length === 0;
  const needsPackages = [...declared.values()].some((range) => !LOCAL.test(range));
  return compareRanges(declared, locked) ?? (isEmpty && needsPackages ? "it lists no packages" : undefined);
}

/** Both generations of `yarn.lock` head each entry with the `name@range` pairs that it satisfies. */
export function yarnLockDrift(project: JsonObject, lock: string): string | undefined {
  const heads = lock.split("\n").filter((line) => /^[^\s#].*:$/.test(line));
  const pairs = new Set(heads.flatMap((head) => head.slice(0, -1).replaceAll('"', "").split(", ")));
  const resolved = Object.keys(tableAt(project, "resolutions"));
  const missing = [...declaredRanges(project)]
    .filter(([name, range]) => !LOCAL.test(range) && !resolved.includes(name) && !(project.workspaces && range === "*"))
    .filter(([name, range]) => !pairs.has(`${name}@${range}`) && !pairs.has(`${name}@npm:${range}`));
  return missing.length > 0 ? `it lacks ${missing.map((pair) => pair.join("@")).join(", ")}` : undefined;
}

export function bunLockDrift(project: JsonObject, lock: string): string | undefined {
  const missing = [...declaredRanges(project).keys()].filter((name) => !lock.includes(`"${name}": [`));
  return missing.length > 0 ? `it lacks ${missing.join(", ")}` : undefined;
}
