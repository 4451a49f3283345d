import { randomUUID } from "node:crypto";
import { execa } from "execa";
import { expect, it } from "vitest";
import { openProvider } from "../../../src/sandbox/providers.js";
import { cases, madeBy } from "../../catalogue/cases/image.js";
import { describeFaults, describeSound, resultOf, validateFiles } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";
import { describeWith, engine } from "../../support/peers.js";

const ID = "static.reproducible_build";

describeFaults(ID);
describeSound("sound images", cases);

it("skips, like all that needs an image, when there is no Dockerfile and no build", async () => {
  const files = servedPackage({ files: { Dockerfile: undefined } });
  const { report } = await validateFiles(files, { level: "static", skipBuild: true });
  expect(report.verdict).toBe("warn");
  expect(report.results.find(({ check_id }) => check_id === ID).status).toBe("skip");
});

describeWith([engine], "with an engine", () => {
  it("is the only check that a failed build fails", async () => {
    const { report } = await validateFiles(madeBy("exit 3"), { level: "static", provider: "docker" });
    const having = (wanted) => report.results.filter(({ status }) => status === wanted).map(({ check_id }) => check_id);
    expect(having("fail")).toEqual([ID]);
    expect(having("skip")).toEqual(["static.image_hygiene", "static.layout", "static.sbom", "static.oci_labels"]);
  });

  it("remembers a comparison until noCache, and removes the second image", async () => {
    const provider = await openProvider("docker");
    const [build, seconds] = [provider.build.bind(provider), []];
    provider.build = async (request, options) => {
      const image = await build(request, options);
      if (request.noCache) seconds.push(image);
      return image;
    };
    const files = madeBy(`echo ${randomUUID()} > new`);
    const remembered = async (noCache) =>
      (await resultOf(ID, files, { provider, build: { noCache } })).measured.remembered;
    expect([await remembered(false), await remembered(false), await remembered(true)]).toEqual([false, true, false]);
    expect(seconds).toHaveLength(2);
    for (const image of seconds)
      await expect(execa("docker", ["image", "inspect", image])).rejects.toThrow(/No such image/i);
  });
});
