import type { Manifest } from "../../package/manifest/manifest.js";
import { installedVersion } from "../../support/installation.js";
import type { JsonObject } from "../../support/json.js";
import { normalName } from "../pinning/python-requirements.js";
import type { ImageContents } from "./contents.js";
import type { Component } from "./inventory.js";

function packageUrl({ ecosystem, name, version }: Component, distribution: string | undefined): string {
  const vendor = ["deb", "apk", "rpm"].includes(ecosystem) && distribution ? [distribution] : [];
  const path = [...vendor, ...(ecosystem === "pypi" ? normalName(name) : name).split("/")];
  return `pkg:${ecosystem}/${path.map(encodeURIComponent).join("/")}@${encodeURIComponent(version).replaceAll("%3A", ":")}`;
}

/** The bill of materials in CycloneDX 1.6. It holds no time or serial number, so that one image gives one text. */
export function toCycloneDx(manifest: Manifest, image: ImageContents, components: Component[]): JsonObject {
  const { distribution } = image.files.get("/usr/lib/os-release") ?? image.files.get("/etc/os-release") ?? {};
  const byUrl = new Map(components.map((component) => [packageUrl(component, distribution), component]));
  return {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: {
      tools: { components: [{ type: "application", name: "openenv-cli", version: installedVersion() }] },
      component: {
        type: "container",
        name: manifest.name,
        ...(manifest.version !== null && { version: manifest.version }),
        properties: [{ name: "openenv:image-id", value: image.id }],
      },
    },
    components: [...byUrl].map(([purl, { name, version, license, path }]) => ({
      type: "library",
      "bom-ref": purl,
      name,
      version,
      purl,
      ...(license && { licenses: [{ license: { name: license } }] }),
      evidence: { occurrences: [{ location: path }] },
    })),
  };
}
