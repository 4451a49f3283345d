import { expect, it } from "vitest";
import { resultOf, validateFiles } from "../catalogue/run.js";
import { LABELS, servedPackage } from "../catalogue/served-package.js";

it.each(["openenv==0.10.0", "openenv-core==0.2.3"])(
  "asks nothing more of a Dockerfile, an app.py and a requirements.txt with %s",
  async (requirement) => {
    const { "openenv.yaml": manifest } = servedPackage();
    const files = {
      "openenv.yaml": manifest,
      Dockerfile: `FROM python:3.12-slim\n${LABELS}\nCOPY . .\nRUN pip install --no-cache-dir -r requirements.txt\nCMD ["python", "app.py"]\n`,
      "requirements.txt": `${requirement}\n`,
      "app.py": "main(port=8000)\n",
    };
    const { results } = (await validateFiles(files, { level: "static", skipBuild: true })).report;
    expect(results.filter(({ status }) => status === "fail" || status === "error")).toEqual([]);
    expect(results).toContainEqual(expect.objectContaining({ check_id: "static.dependency_pinning", status: "pass" }));
  },
);

it.each([
  ["main(process.env.PORT);", "pass"],
  ["// main();", "fail"],
])("judges the entry point `%s` by what it does", async (call, status) => {
  const files = servedPackage();
  const server = `function main(port) { process.env.PORT = port; require("./listen.cjs"); }\n${call}\n`;
  const result = await resultOf("runtime.startup", {
    ...files,
    "server.cjs": server,
    "listen.cjs": files["server.cjs"],
  });
  expect(result.status).toBe(status);
});
