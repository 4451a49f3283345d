import { delimiter } from "node:path";
import { execa } from "execa";
import { folderWith } from "./folders.js";
import { referenceBin } from "./peers.js";

/** The reference has no setting for a build's network, so a `docker` ahead of the real one adds it. */
const DOCKER_WITH_NETWORK = `#!/bin/sh
PATH=\${PATH#*:}
if [ "$1" = build ] && [ -n "$OPENENV_BUILD_NETWORK" ]; then shift; exec docker build --network "$OPENENV_BUILD_NETWORK" "$@"; fi
exec docker "$@"
`;

/** The variables under which the reference can build on the test engine. */
export const referenceEnvironment = () => ({
  PATH: folderWith({ docker: DOCKER_WITH_NETWORK }) + delimiter + process.env.PATH,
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
