import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { describe, expect, it } from "vitest";
import { disagreements, readShippedSboms } from "../../../src/validation/image/shipped-sbom.js";
import { bare, cycloneDx } from "../../catalogue/cases/image.js";
import { describeFaults, resultOf, validateFiles } from "../../catalogue/run.js";
import { dockerfile, servedPackage } from "../../catalogue/served-package.js";
import { REPOSITORY } from "../../support/cli.js";
import { folderWith } from "../../support/folders.js";
import { describeWith, engine } from "../../support/peers.js";

const ID = "static.sbom";

describeFaults(ID);

function cycloneDxErrors(document) {
  const folder = join(REPOSITORY, "node_modules/@cyclonedx/cyclonedx-library/res/schema");
  const schema = (name) => JSON.parse(readFileSync(join(folder, `${name}.SNAPSHOT.schema.json`), "utf8"));
  const ajv = addFormats(new Ajv({ strict: false, formats: { "iri-reference": true, "idn-email": true } }));
  for (const name of ["spdx", "jsf-0.82"])
    ajv.addSchema(schema(name), `http://cyclonedx.org/schema/${name}.SNAPSHOT.schema.json`);
  ajv.validate(schema("bom-1.6"), document);
  return ajv.errors ?? [];
}

describeWith([engine], "the list", () => {
  it("is valid CycloneDX, and agrees with the image when it is shipped", async () => {
    const { artifacts } = await validateFiles(servedPackage(), { only: [ID], provider: "docker" });
    const document = artifacts.get("sbom.cdx.json");
    expect(cycloneDxErrors(document)).toEqual([]);
    expect(cycloneDxErrors({ ...document, components: [{ name: "typeless" }] })).not.toEqual([]);
    const purls = document.components.map(({ purl }) => purl).join("\n");
    expect(purls).toMatch(/^pkg:deb\/debian\/bash@\d/m);
    expect(purls).toMatch(/^pkg:npm\/%40npmcli\/arborist@\d/m);

    const shipping = servedPackage({ files: { "sbom.cdx.json": JSON.stringify(document) } });
    expect(await resultOf(ID, shipping, { provider: "docker" })).toMatchObject({
      status: "pass",
      measured: { components: document.components.length, shipped: ["sbom.cdx.json"] },
    });
  });

  it("holds what the image's own rpm lists", async () => {
    const steps = `RUN apt-get update && apt-get install -y --no-install-recommends rpm
COPY a.spec .
RUN rpmbuild -bb a.spec && rpm --install --force-debian --nodeps --dbpath /var/lib/rpm /root/rpmbuild/RPMS/*/*.rpm`;
    const spec = "Name: a\nVersion: 1.2\nRelease: 3\nSummary: a\nLicense: MIT\n%description\n%files\n";
    const files = servedPackage({
      files: { Dockerfile: dockerfile({ from: "debian:bookworm-slim", steps }), "a.spec": spec },
    });
    const { artifacts } = await validateFiles(files, { only: [ID], provider: "docker" });
    expect(artifacts.get("sbom.cdx.json").components.map(({ purl }) => purl)).toContain("pkg:rpm/debian/a@1.2-3");
  });

  it("skips an rpm database that nothing in the image can read", async () => {
    const files = bare("COPY openenv.yaml /var/lib/rpm/rpmdb.sqlite");
    expect((await resultOf(ID, files, { provider: "docker" })).status).toBe("skip");
  });
});

describe("a shipped SBOM", () => {
  const installed = [
    { ecosystem: "pypi", name: "Typing_Extensions", version: "4.0", isOwn: true },
    { ecosystem: "pypi", name: "pip", version: "25.0", isOwn: false },
    { ecosystem: "npm", name: "ws", version: "8.0.0", isOwn: true },
  ];
  const faultsOf = (text) =>
    disagreements(readShippedSboms(folderWith({ "sbom.json": text }))[0], installed).map(({ message }) => message);
  const spdx = (purl) =>
    JSON.stringify({
      spdxVersion: "SPDX-2.3",
      documentDescribes: ["root"],
      packages: [
        { SPDXID: "root", name: "sums", versionInfo: "1.0.0" },
        { name: "ws", externalRefs: [{ referenceType: "purl", referenceLocator: purl }] },
      ],
    });

  it.each([
    [cycloneDx("pkg:pypi/typing-extensions@4.0"), []],
    [cycloneDx("pkg:npm/ws@8.0.0", "pkg:npm/left-pad@1.0.0"), ["lists left-pad, which is not in the image"]],
    [cycloneDx("pkg:pypi/pip@25.0"), ["does not list Typing_Extensions 4.0, which the build installs"]],
    [cycloneDx(), ["does not list Typing_Extensions 4.0, ws 8.0.0, which the build installs"]],
    [spdx("pkg:npm/ws@8.0.0"), []],
    [spdx("pkg:npm/ws@7.0.0"), ["lists ws 7.0.0, but the image has 8.0.0"]],
  ])("is compared with the image (%#)", (text, expected) => {
    expect(faultsOf(text)).toEqual(expected);
  });

  it("fails without a build if it is none", async () => {
    const result = await resultOf(ID, servedPackage({ files: { "sbom.json": "{" } }), { skipBuild: true });
    expect(result).toMatchObject({ status: "fail", evidence: [expect.stringContaining("neither CycloneDX nor SPDX")] });
  });
});
