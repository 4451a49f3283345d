import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { connect } from "../../src/runtime/index.js";
import { waitUntilHealthy } from "../../src/sandbox/health.js";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine, reference, referenceBin } from "../support/peers.js";
import { PNG, packageWith, useHubs } from "../support/publishing.js";

const newHub = useHubs();

describeWith([reference], "the stand-in Hub", () => {
  it("serves Python's huggingface_hub as it serves us", async () => {
    const hub = await newHub({ pageSize: 2, partSize: 1000, logsStayOpen: false });
    const weights = Buffer.concat([PNG, randomBytes(2500)]);
    const folder = packageWith({ "logo.png": PNG, "weights.pt": weights });
    const script = fileURLToPath(new URL("../support/hub/python-client.py", import.meta.url));
    const env = { ...hub.env, HF_HUB_DISABLE_XET: "1", HF_HUB_DISABLE_TELEMETRY: "1" };
    const { stdout } = await execa(referenceBin("python"), [script, folder], { env });

    const space = hub.repo("author/from-python");
    expect(JSON.parse(stdout)).toEqual({
      user: "author",
      stage: "RUNNING",
      log: "DONE\n",
      variable: "easy",
      files: space.paths(),
      download: PNG.toString("hex"),
      stale: 412,
      card: expect.stringContaining('"colorTo" must be one of'),
      pull_request: 1,
      fork: "lab/copy",
    });
    expect(space).toMatchObject({ private: true, hardware: "t4-small", secrets: { KEY: "value" } });
    expect(space.files()["weights.pt"]).toEqual(weights);
    // Of what Python sent, we send again only the two files that a push edits.
    expect((await hub.push(folder, { repoId: space.id })).spaces[0].uploaded).toEqual(["Dockerfile", "README.md"]);
  });
});

describeWith([engine], "the tree that the Hub receives", () => {
  const docker = async (...args) => (await execa("docker", args)).stdout;

  it.each(["typescript", "python"])(
    "from the %s template builds with plain Docker and serves as uid 1000",
    async (template) => {
      let container: string;
      const hub = await newHub({
        async deploy({ files, port }) {
          const network = process.env.OPENENV_BUILD_NETWORK ?? "default";
          const image = await docker("build", "--quiet", `--network=${network}`, folderWith(files));
          container = await docker("run", "--detach", "--user=1000", `--publish=127.0.0.1::${port}`, image);
          onTestFinished(() => docker("rm", "--force", container));
          const url = `http://${await docker("port", container, String(port))}`;
          await waitUntilHealthy({ url, exitStatus: async () => undefined, logs: () => docker("logs", container) });
          return { url };
        },
      });
      const parent = folderWith();
      await openenv(["init", "my-env", "-o", parent, "--template", template, "--yes", "--no-install"]);
      const { stdout, stderr, exitCode } = await openenv(["push", join(parent, "my-env"), "--json"], { env: hub.env });
      expect(exitCode, stderr).toBe(0);

      const { spaces, warnings } = JSON.parse(stdout);
      expect(warnings).toEqual([expect.stringContaining("will be public")]);
      expect(await docker("exec", container, "id", "-u")).toBe("1000");
      expect((await fetch(spaces[0].url)).status).toBe(200);
      await using environment = await connect(spaces[0].url);
      expect(await environment.reset({ seed: 1 })).toMatchObject({ done: false });
    },
  );
});
