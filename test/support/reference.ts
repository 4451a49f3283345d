import { delimiter, join } from "node:path";
import { execa } from "execa";
import { REPOSITORY } from "./cli.js";
import { referenceBin } from "./peers.js";

/** The variables under which the reference can build on the test engine. */
export const referenceEnvironment = () => ({
  PATH: join(REPOSITORY, "test/support/reference-path") + delimiter + process.env.PATH,
  DOCKER_BUILDKIT: "1",
});

/** The Python reference's report on a package. */
export async function referenceReport(root, level = "semantic") {
  const { stdout, stderr } = await execa(referenceBin("openenv"), ["validate", root, "--level", level, "--json"], {
    env: referenceEnvironment(),
    reject: false,
  });
  if (!stdout.startsWith("{")) throw new Error(`The reference gave no report: ${stderr}`);
  return JSON.parse(stdout);
}
