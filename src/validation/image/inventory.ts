import { posix } from "node:path";
import type { Finding } from "../../support/finding.js";
import type { CheckContext } from "../check.js";
import type { ImageContents } from "./contents.js";
import { type InstalledPackage, readRpmList } from "./package-records.js";
import { isInCache, isInLibrary } from "./paths.js";

export interface Component extends InstalledPackage {
  version: string;
  /** The record that lists it. */
  path: string;
  /** Whether a layer above the base wrote that record. */
  isOwn: boolean;
}

export interface Inventory {
  /** Each name and version once, sorted. */
  components: Component[];
  /** What is installed but cannot be listed. */
  gaps: Finding[];
}

const RPM_DATABASE = /^\/(?:var\/lib|usr\/lib\/sysimage|usr\/share)\/rpm\/(?:rpmdb\.sqlite|Packages(?:\.db)?)$/;
const RPM_QUERY = ["rpm", "--query", "--all", "--queryformat", "%{NAME}\\t%{VERSION}-%{RELEASE}\\n"];

const DATABASES = [
  { manager: "dpkg", ecosystem: "deb", sign: "/usr/bin/dpkg-query", database: "/var/lib/dpkg/status" },
  { manager: "apk", ecosystem: "apk", sign: "/etc/apk/world", database: "/lib/apk/db/installed" },
];

export const rpmDatabaseOf = ({ files }: ImageContents): string | undefined =>
  [...files.values()].find(({ path, size }) => size > 0 && RPM_DATABASE.test(path))?.path;

/** rpm's database has three binary formats, so the image's own rpm reads it. Undefined if it cannot. */
export async function queryRpm(
  context: CheckContext,
  image: string,
  database: string,
): Promise<InstalledPackage[] | undefined> {
  const provider = await context.provider();
  const resources = { cpu: 1, memoryMb: 512, diskMb: 64 };
  try {
    const spec = { image, profile: "task", resources, network: { mode: "no-network" } } as const;
    await using sandbox = await provider.create({ ...spec, command: ["sleep", "120"] }, context);
    const { exitCode, stdout } = await sandbox.exec([...RPM_QUERY, "--dbpath", posix.dirname(database)], {
      user: "0",
      timeoutMs: 60_000,
      signal: context.signal,
    });
    return exitCode === 0 ? readRpmList(stdout) : undefined;
  } catch {
    context.signal.throwIfAborted();
    return undefined;
  }
}

/** Whether a record stands where an installer puts it, and not in the test data of some package. */
function isInstalled(path: string): boolean {
  if (path.endsWith("/package.json")) return !/\/(?:site|dist)-packages\//.test(path);
  return !isInLibrary(path) || /\/(?:site|dist)-packages\/[^/]+-info(?:\/[^/]+)?$/.test(path);
}

/** Lists the packages that an image's files record. `more` are those that only a program could list. */
export function inventoryOf(image: ImageContents, more: Component[] = []): Inventory {
  const own = new Set(image.ownSteps.flatMap(({ layer }) => layer?.files ?? []));
  const found = [...more];
  const gaps: Finding[] = [];
  const fix = "Install it with its package manager and keep its record, or give it a version.";
  for (const file of image.files.values()) {
    const { path, packages } = file;
    if (path.endsWith(".dist-info") && file.type === "folder" && !isInCache(path) && isInstalled(path)) {
      const message = `${posix.basename(path)} in ${posix.dirname(path)} has lost its METADATA`;
      if (!image.files.has(`${path}/METADATA`)) gaps.push({ code: "sbom.no_record", message, fix });
    }
    if (!packages || isInCache(path)) continue;
    for (const { version, ...rest } of packages) {
      if (version) found.push({ ...rest, version, path, isOwn: own.has(file) });
      else if (isInstalled(path))
        gaps.push({ code: "sbom.no_record", message: `${rest.name} has no version in ${path}`, fix });
    }
  }
  for (const { manager, ecosystem, sign, database } of DATABASES) {
    if (!image.files.has(sign) || found.some((component) => component.ecosystem === ecosystem)) continue;
    const message = `The image has ${manager}, but ${database} is missing or empty, so its OS packages cannot be listed.`;
    gaps.push({ code: "sbom.no_record", message, fix: `Do not delete ${database}.` });
  }
  const sorted = found
    .map((component) => [`${component.ecosystem} ${component.name} ${component.version}`, component] as const)
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
  return { components: [...new Map(sorted).values()], gaps };
}
