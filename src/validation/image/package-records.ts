import { type JsonObject, parseObject } from "../../support/json.js";

/** Named as in package URLs. */
export type Ecosystem = "deb" | "apk" | "rpm" | "npm" | "pypi" | "conda";

export interface InstalledPackage {
  ecosystem: Ecosystem;
  name: string;
  /** Left out when the record gives none. */
  version?: string | undefined;
  license?: string | undefined;
}

type RecordReader = (text: string, path: string) => InstalledPackage[];

const field = (text: string, name: string): string | undefined =>
  new RegExp(`^${name}:[ \\t]*(\\S.*)$`, "m").exec(text)?.[1]?.trim();

const paragraphs = (text: string): string[] => text.split(/\r?\n\r?\n/);

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

const fieldsOf = (text: string): JsonObject => parseObject(text.replace(/^\uFEFF/, "")) ?? {};

const dpkg: RecordReader = (text) =>
  paragraphs(text).flatMap((record) => {
    const name = field(record, "Package");
    const gone = /(?:config-files|not-installed)$/.test(field(record, "Status") ?? "");
    return name && !gone ? { ecosystem: "deb", name, version: field(record, "Version") } : [];
  });

const apk: RecordReader = (text) =>
  paragraphs(text).flatMap((record) => {
    const name = field(record, "P");
    return name ? { ecosystem: "apk", name, version: field(record, "V"), license: field(record, "L") } : [];
  });

/** Lines of `name<TAB>version`, as `rpm --query` is asked to print and as images without rpm keep them. */
export const readRpmList = (text: string): InstalledPackage[] =>
  text.split("\n").flatMap((line) => {
    const [name, version] = line.split("\t");
    return name && version && name !== "gpg-pubkey" ? { ecosystem: "rpm", name, version } : [];
  });

const python: RecordReader = (text, path) => {
  const [head = ""] = paragraphs(text);
  const name = field(head, "Name") ?? /([^/-]+)[^/]*\.(?:dist|egg)-info/.exec(path)?.[1] ?? path;
  return [{ ecosystem: "pypi", name, version: field(head, "Version"), license: field(head, "License-Expression") }];
};

const npm: RecordReader = (text, path) => {
  const { name, version, license } = fieldsOf(text);
  const folder = path.slice(path.lastIndexOf("/node_modules/") + "/node_modules/".length, -"/package.json".length);
  return [{ ecosystem: "npm", name: textOf(name) ?? folder, version: textOf(version), license: textOf(license) }];
};

const conda: RecordReader = (text, path) => {
  const { name, version, license } = fieldsOf(text);
  return [{ ecosystem: "conda", name: textOf(name) ?? path, version: textOf(version), license: textOf(license) }];
};

// A `node_modules` deeper inside a package, such as in its test data, holds nothing that was installed.
const NPM_RECORD =
  /^(?:(?!\/node_modules\/).)*(?:\/node_modules\/(?:\.pnpm\/[^/]+|(?:@[^/]+\/)?[^/.@][^/]*))+\/package\.json$/;

const READERS: [path: RegExp, read: RecordReader][] = [
  [/^\/var\/lib\/dpkg\/status(?:\.d\/(?!.*\.md5sums$)[^/]+)?$/, dpkg],
  [/^(?:\/usr)?\/lib\/apk\/db\/installed$/, apk],
  [/^\/var\/lib\/rpmmanifest\/container-manifest-2$/, readRpmList],
  [/\.(?:dist-info\/METADATA|egg-info(?:\/PKG-INFO)?)$/, python],
  [/\/conda-meta\/[^/]+\.json$/, conda],
];

/** How to read a file in which a package manager records what it installed; undefined for any other file. */
export function recordReaderFor(path: string): RecordReader | undefined {
  if (path.endsWith("/package.json")) return NPM_RECORD.test(path) ? npm : undefined;
  return READERS.find(([pattern]) => pattern.test(path))?.[1];
}

/** pnpm links a package's files from its store, where they have no names. The folder still gives both facts. */
export function pnpmPackageAt(path: string): InstalledPackage[] | undefined {
  const [, version, name] =
    /\/\.pnpm\/@?[^/@]+@([^/_(]+)[^/]*\/node_modules\/((?:@[^/]+\/)?[^/]+)\/package\.json$/.exec(path) ?? [];
  return name ? [{ ecosystem: "npm", name, version }] : undefined;
}
