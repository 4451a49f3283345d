import { expect, it } from "vitest";
import { bare, TOKEN } from "../../catalogue/cases/image.js";
import { describeFaults, resultOf, validateFiles } from "../../catalogue/run.js";
import { dockerfile, servedPackage } from "../../catalogue/served-package.js";
import { describeWith, engine } from "../../support/peers.js";

const ID = "static.image_hygiene";

describeFaults(ID);

it.each([
  ["that is ignored", { ".env": `HF_TOKEN=${TOKEN}`, ".dockerignore": ".env" }],
  ["of placeholders", { ".env": "OPENAI_API_KEY=your-key-here" }],
])("has nothing against a .env %s", async (_, files) => {
  expect((await resultOf(ID, bare("COPY . /app", files), { skipBuild: true })).status).toBe("skip");
});

describeWith([engine], "in the image", () => {
  it("finds a build argument in the history, and never repeats a secret", async () => {
    const steps = `ARG HF_TOKEN\nENV OTHER=${TOKEN}\nRUN echo ${TOKEN} > /token`;
    const files = servedPackage({ files: { Dockerfile: dockerfile({ from: "debian:bookworm-slim", steps }) } });
    const options = { only: [ID], provider: "docker", build: { buildArgs: { HF_TOKEN: TOKEN } } };
    const { report } = await validateFiles(files, options);
    expect(report.results.find(({ check_id }) => check_id === ID).evidence).toEqual([
      expect.stringMatching(/^Dockerfile:3: ENV writes/),
      expect.stringMatching(/^Dockerfile:4: RUN adds a Hugging Face token in \/token/),
      expect.stringMatching(/^Dockerfile:4: the image's history records/),
    ]);
    expect(JSON.stringify(report)).not.toContain(TOKEN);
  });

  it("does not count what stays behind in an earlier stage", async () => {
    const Dockerfile = `FROM scratch AS first\nCOPY token.txt openenv.yaml /\n${dockerfile({ from: "scratch", steps: "COPY --from=first /openenv.yaml /" })}`;
    const files = servedPackage({ files: { Dockerfile, "token.txt": TOKEN } });
    expect(await resultOf(ID, files, { provider: "docker" })).toMatchObject({
      status: "pass",
      measured: { layers: 2 },
    });
  });
});
