import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { dockerfile, LABELS, servedPackage } from "../../catalogue/served-package.js";
import { describeWith, engine } from "../../support/peers.js";

const ID = "static.oci_labels";

describeFaults(ID);

it("leaves missing labels to the image, since a base may set them", async () => {
  const files = servedPackage({ files: { Dockerfile: dockerfile().replace(LABELS, "") } });
  expect((await resultOf(ID, files, { skipBuild: true })).status).toBe("skip");
});

it("does not hold the title to a name that is only the folder's", async () => {
  const files = servedPackage({ manifest: { name: undefined } });
  expect((await resultOf(ID, files, { skipBuild: true })).status).toBe("skip");
});

describeWith([engine], "in the image", () => {
  it("reads a label that a build argument sets", async () => {
    const Dockerfile = dockerfile({ from: "scratch", steps: "ARG VERSION=dev" }).replace("1.0.0", "$VERSION");
    const options = { provider: "docker", build: { buildArgs: { VERSION: "1.0.0" } } };
    expect(await resultOf(ID, servedPackage({ files: { Dockerfile } }), options)).toMatchObject({
      status: "pass",
      measured: { title: "sums", version: "1.0.0", description: "Add two numbers" },
    });
  });
});
