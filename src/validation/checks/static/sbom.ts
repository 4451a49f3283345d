import { plural } from "../../../support/text.js";
import { defineCheck, fail, pass, skipFor } from "../../check.js";
import { imageContents } from "../../image/contents.js";
import { toCycloneDx } from "../../image/cyclonedx.js";
import { inventoryOf, queryRpm, rpmDatabaseOf } from "../../image/inventory.js";
import { disagreements, readShippedSboms } from "../../image/shipped-sbom.js";

export const sbom = defineCheck({
  id: "static.sbom",
  async run(context) {
    const shipped = readShippedSboms(context.package.root);
    const image = await imageContents(context);
    const path = rpmDatabaseOf(image);
    const rpms = path ? await queryRpm(context, image.id, path) : undefined;
    const queried = rpms?.map(({ version = "", ...rest }) => ({ ...rest, version, path: path ?? "", isOwn: false }));
    const { components, gaps } = inventoryOf(image, queried);
    context.addArtifact("sbom.cdx.json", toCycloneDx(context.manifest, image, components));

    const counts: Record<string, number> = {};
    for (const { ecosystem } of components) counts[ecosystem] = (counts[ecosystem] ?? 0) + 1;
    const measured = { components: components.length, by_ecosystem: counts, shipped: shipped.map(({ file }) => file) };
    if (path && !rpms && !counts.rpm && gaps.length === 0) {
      const message = `The image has no rpm program that can read ${path}.`;
      return { ...skipFor({ code: "sbom.no_rpm", message, fix: "Keep rpm in the image." }), measured };
    }
    const findings = [...gaps, ...shipped.flatMap((each) => disagreements(each, components))];
    if (findings.length > 0) return fail(findings, measured);
    const kinds = Object.entries(counts).map(([ecosystem, count]) => `${count} ${ecosystem}`);
    const agreed = shipped.length > 0 ? `, in agreement with ${measured.shipped.join(" and ")}` : "";
    const listed = `Listed ${plural(components.length, "package")} with versions (${kinds.join(", ")})${agreed}.`;
    return pass(components.length > 0 ? listed : "No package manager has installed anything in the image.", measured);
  },
});
