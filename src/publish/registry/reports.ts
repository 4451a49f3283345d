import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DockerProvider } from "../../sandbox/docker/index.js";
import { temporaryFolder } from "../../sandbox/temporary-folder.js";
import type { WorkOptions } from "../../support/progress.js";
import type { Validation } from "../../validation/report.js";
import { pushTag } from "./docker.js";

const SBOM = "sbom.cdx.json";

/**
 * Pushes the report and the SBOM as a small image, tagged after the digest that they describe, which any registry can
 * hold. The other artifacts stay behind: their transcripts show the oracle's play. Returns its reference.
 */
export async function attachReports(
  provider: DockerProvider,
  { report, artifacts }: Validation,
  image: { name: string; digest: string },
  warn: (text: string) => void,
  work: WorkOptions,
): Promise<string> {
  const subject = `${image.name}@${image.digest}`;
  const documents = new Map<string, unknown>([["report.json", { ...report, target: subject }]]);
  if (artifacts.has(SBOM)) documents.set(SBOM, artifacts.get(SBOM));
  else warn("Validation made no SBOM, so only its report is kept with the image.");

  await using folder = await temporaryFolder("reports");
  for (const [name, content] of documents) {
    await writeFile(join(folder.path, name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
  // `docker create`, through which the files are copied out, wants a command.
  const recipe = `FROM scratch\nCOPY ${[...documents.keys()].join(" ")} /reports/\nCMD ["none"]\n`;
  await writeFile(join(folder.path, "Dockerfile"), recipe);
  const id = await provider.build(
    { root: folder.path, dockerfile: "Dockerfile", context: "." },
    { signal: work.signal },
  );
  const reference = `${image.name}:${image.digest.replace(":", "-")}.reports`;
  try {
    await pushTag(provider.engine, id, reference, work);
  } finally {
    await provider.removeImage(id);
  }
  return reference;
}
