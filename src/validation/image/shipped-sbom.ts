import { readdirSync } from "node:fs";
import { kindOf, readText, UnreadableFile } from "../../package/files/read.js";
import { type Finding, type Place, placeInText } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, tableAt } from "../../support/json.js";
import { someOf } from "../../support/text.js";
import { normalName } from "../pinning/python-requirements.js";
import type { Component } from "./inventory.js";

const MAX_SBOM_BYTES = 32 * 1024 * 1024;
const SBOM_NAME = /^(?:s?bom|.+\.(?:cdx|cyclonedx|spdx|s?bom))\.json$/i;
const PACKAGE_URL = /^pkg:(deb|apk|rpm|npm|pypi|conda)\/((?:@?[^@?#])+?)(?:@([^?#/]+))?(?:[?#]|$)/;

interface Listed {
  /** Undefined for an entry without a package URL. */
  ecosystem: string | undefined;
  name: string;
  version: string | undefined;
  /** Needed for development only, or otherwise allowed to be absent. */
  optional: boolean;
}

export interface ShippedSbom {
  file: string;
  entries: Listed[];
  placeOf(name: string): Place;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function listed(purl: unknown, name: unknown, version: unknown, optional: boolean): Listed[] {
  const stated = typeof version === "string" ? version : undefined;
  if (typeof purl !== "string")
    return typeof name === "string" && stated ? [{ ecosystem: undefined, name, version: stated, optional }] : [];
  const [, ecosystem, path = "", inUrl] = PACKAGE_URL.exec(purl) ?? [];
  const fullName = decoded(ecosystem === "npm" ? path : (path.split("/").at(-1) ?? ""));
  return ecosystem ? [{ ecosystem, name: fullName, version: stated ?? (inUrl && decoded(inUrl)), optional }] : [];
}

function cycloneDxEntries(document: JsonObject): Listed[] {
  const components = [...listOf(document.components)];
  return components.flatMap((item) => {
    const { type, purl, name, version, scope, properties } = tableAt(item);
    const isForDevelopment = listOf(properties).some((property) =>
      /:development$/.test(String(tableAt(property).name)),
    );
    const optional = scope === "optional" || scope === "excluded" || isForDevelopment;
    const own = purl || (type ?? "library") === "library" ? listed(purl, name, version, optional) : [];
    return [...own, ...cycloneDxEntries(tableAt(item))];
  });
}

function spdxEntries(document: JsonObject): Listed[] {
  const relations = listOf(document.relationships).map((relation) => tableAt(relation));
  const unneeded = new Set([
    ...listOf(document.documentDescribes),
    ...relations.flatMap(({ relationshipType: type, spdxElementId, relatedSpdxElement }) =>
      type === "DESCRIBES"
        ? relatedSpdxElement
        : /^(?:DEV|OPTIONAL|TEST|BUILD)_/.test(String(type))
          ? spdxElementId
          : [],
    ),
  ]);
  return listOf(document.packages).flatMap((item) => {
    const { SPDXID, name, versionInfo, externalRefs } = tableAt(item);
    const purl = tableAt(listOf(externalRefs).find((reference) => tableAt(reference).referenceType === "purl"));
    return listed(purl.referenceLocator, name, versionInfo, unneeded.has(SPDXID));
  });
}

/** The CycloneDX and SPDX files in JSON at the package's root. Throws `UnreadableFile`. */
export function readShippedSboms(root: string): ShippedSbom[] {
  return readdirSync(root)
    .filter((file) => SBOM_NAME.test(file) && kindOf(root, file) === "file")
    .sort()
    .map((file) => {
      const text = readText(root, file, MAX_SBOM_BYTES)?.text ?? "";
      const placeOf = (name: string): Place => {
        const index = text.indexOf(JSON.stringify(name));
        return index < 0 ? { file } : placeInText(file, text, index, name.length + 2);
      };
      try {
        const document = tableAt(JSON.parse(text));
        if (document.bomFormat === "CycloneDX") return { file, entries: cycloneDxEntries(document), placeOf };
        if (document.spdxVersion) return { file, entries: spdxEntries(document), placeOf };
      } catch {}
      const fix = "Generate it again, or remove it.";
      throw new UnreadableFile({
        code: "file.syntax",
        at: { file },
        message: "is named as an SBOM, but is neither CycloneDX nor SPDX in JSON",
        fix,
      });
    });
}

/** Where a shipped SBOM and the image disagree. It need not list the base image, or a kind of package that it leaves out. */
export function disagreements({ file, entries, placeOf }: ShippedSbom, components: Component[]): Finding[] {
  const fix = `Bring ${file} up to date; \`openenv validate --output report.json\` writes the image's own list.`;
  const installed = new Map<string, Component[]>();
  for (const component of components) {
    installed.set(normalName(component.name), [...(installed.get(normalName(component.name)) ?? []), component]);
  }
  const covered = new Set<Component>();
  const findings = entries.flatMap(({ ecosystem, name, version, optional }): Finding | [] => {
    const present = (installed.get(normalName(name)) ?? []).filter(
      (each) => (ecosystem ?? each.ecosystem) === each.ecosystem,
    );
    for (const component of present) covered.add(component);
    if (present.length === 0) {
      return optional
        ? []
        : { code: "sbom.mismatch", at: placeOf(name), message: `lists ${name}, which is not in the image`, fix };
    }
    if (!version || optional || present.some((component) => component.version === version)) return [];
    const versions = present.map((component) => component.version).join(" and ");
    return {
      code: "sbom.mismatch",
      at: placeOf(name),
      message: `lists ${name} ${version}, but the image has ${versions}`,
      fix,
    };
  });
  // One file lists all of an OS's packages, so it cannot tell which of them the base brought.
  const kinds = new Set([...covered, ...entries].map(({ ecosystem }) => ecosystem));
  const unlisted = components.filter(
    (each) =>
      each.isOwn &&
      !covered.has(each) &&
      ["npm", "pypi", "conda"].includes(each.ecosystem) &&
      (kinds.has(each.ecosystem) || entries.length === 0),
  );
  if (unlisted.length === 0) return findings;
  const names = someOf(unlisted.map(({ name, version }) => `${name} ${version}`));
  return [
    ...findings,
    { code: "sbom.mismatch", at: { file }, message: `does not list ${names}, which the build installs`, fix },
  ];
}
