import { placeOfWord } from "../../../package/dockerfile/copy-sources.js";
import { type Dockerfile, readDockerfile } from "../../../package/dockerfile/dockerfile.js";
import type { Finding } from "../../../support/finding.js";
import { type CheckContext, defineCheck, fail, passUnless } from "../../check.js";
import { imageFacts } from "../../image/contents.js";
import { expectedLabel, LABEL_NAMES, type LabelName, labelKey, quoteLabel, writtenLabel } from "../../image/labels.js";
import { outcomeOf } from "../../outcome-of.js";

const adviceFor = (dockerfile: Dockerfile | undefined): Pick<Finding, "fix" | "fixable"> =>
  dockerfile
    ? { fix: "Set it with LABEL in the Dockerfile's last stage.", fixable: true }
    : { fix: "Build the image with the right labels." };

function wrongValue(
  { package: source }: CheckContext,
  dockerfile: Dockerfile | undefined,
  name: LabelName,
  value: string,
): Finding[] {
  const expected = expectedLabel(source, name);
  if (expected === undefined || value === expected) return [];
  const written = dockerfile && writtenLabel(dockerfile, name);
  const label = `${labelKey(name)} is ${JSON.stringify(value)}${written || !dockerfile ? "" : ", from the base image"}`;
  const message = `${label}, but the manifest's ${name === "title" ? "name" : name} is ${JSON.stringify(expected)}`;
  const at = written ? placeOfWord(written.instruction, value) : dockerfile?.stages.at(-1)?.from.at;
  return [{ code: "labels.wrong", at, message, ...adviceFor(dockerfile) }];
}

export const ociLabels = defineCheck({
  id: "static.oci_labels",
  async run(context) {
    const dockerfile = readDockerfile(context.package, context.build.buildArgs);
    let labels: Record<string, string>;
    try {
      ({ labels } = await imageFacts(context));
    } catch (error) {
      // Without an image a wrong label still shows. A missing one does not, since the base may set it.
      const findings = LABEL_NAMES.flatMap((name) => {
        const value = dockerfile && writtenLabel(dockerfile, name)?.value;
        return value === undefined || value.includes("$") ? [] : wrongValue(context, dockerfile, name, value);
      });
      if (findings.length > 0) return { ...fail(findings), ifWaived: outcomeOf(error) };
      throw error;
    }
    const labelled = (name: LabelName): string => labels[labelKey(name)] ?? "";
    const missing = LABEL_NAMES.filter((name) => !labelled(name).trim());
    const findings = LABEL_NAMES.flatMap((name) =>
      missing.includes(name) ? [] : wrongValue(context, dockerfile, name, labelled(name)),
    );
    if (missing.length > 0) {
      const settings = missing.map(
        (name) => `${labelKey(name)}=${quoteLabel(expectedLabel(context.package, name) ?? "…")}`,
      );
      const { imageSource } = context.package;
      findings.unshift({
        code: "labels.missing",
        at: imageSource.kind === "prebuilt" ? imageSource.at : dockerfile?.stages.at(-1)?.from.at,
        message: `the image has no ${missing.map(labelKey).join(", ")}`,
        detail: `LABEL ${settings.join(" \\\n      ")}`,
        ...adviceFor(dockerfile),
      });
    }
    const measured = Object.fromEntries(LABEL_NAMES.map((name) => [name, labelled(name) || null]));
    return passUnless(
      findings,
      `The image is labelled ${labelled("title")} ${labelled("version")}, and has a description.`,
      measured,
    );
  },
});
