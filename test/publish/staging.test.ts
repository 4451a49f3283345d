import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { parseDockerfile } from "../../src/package/dockerfile/dockerfile.js";
import { folderDigest } from "../../src/package/files/digest.js";
import { dockerfile } from "../catalogue/served-package.js";
import { CLI, openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { cardOf } from "../support/hub/card.js";
import { dryRun, failureOf, LEAKED_TOKEN, LFS_POINTER, packageWith, pathsOf, useHubs } from "../support/publishing.js";

const newHub = useHubs();

/** Pushes a package, and returns the Space and the warnings. */
async function pushed(folder, options) {
  const hub = await newHub();
  const { warnings } = await hub.push(folder, { private: true, ...options });
  const space = hub.repo("author/sums");
  return { space, card: cardOf(space.text("README.md")), warnings: warnings.join("\n") };
}

describe("what goes", () => {
  it("is listed, with its size, without a token, a Hub or an engine", async () => {
    const hub = await newHub();
    const junk = { ".env": "A=1", "venv/x.py": "", "__pycache__/x.pyc": "", "checkpoints/1.pt": "" };
    const folder = packageWith({ ...junk, ".gitignore": "checkpoints/", ".dockerignore": "*.md" });
    const env = { ...hub.env, HF_TOKEN: undefined, DOCKER_HOST: `unix://${folder}/none.sock` };
    const listing = JSON.parse((await openenv(["push", folder, "--dry-run", "--json"], { env })).stdout);
    const expected = [
      ".dockerignore",
      ".gitignore",
      "Dockerfile",
      "README.md",
      "environment.cjs",
      "openenv.yaml",
      "server.cjs",
    ];
    expect(pathsOf(listing)).toEqual([
      ...expected,
      ...["options.yaml", "oracle.cjs", "runtime.json"].map((file) => `validation/${file}`),
    ]);
    expect((await openenv(["push", folder, "--dry-run"], { env })).stdout).toMatch(
      /left out {2}checkpoints\/ \(by \.gitignore:1\).*Would push 10 files \(.+ KiB\) to the Space sums/s,
    );
    expect(hub.requests).toEqual([]);

    const { ".gitattributes": _, ...sent } = (await pushed(folder)).space.files();
    expect(Object.keys(sent).sort()).toEqual(pathsOf(listing));
    expect(Buffer.concat(Object.values(sent)).length).toBe(listing.bytes);
  });

  it("follows .gitignore, negation included", async () => {
    const folder = packageWith({
      ".gitignore": "logs/\n*.json\n!tasks.json",
      "logs/a": "",
      "a.json": "",
      "tasks.json": "",
    });
    expect(pathsOf(await dryRun(folder)).filter((path) => /json|logs/.test(path))).toEqual(["tasks.json"]);
  });

  it("takes --exclude from the package's folder, and never drops what the build needs", async () => {
    const folder = packageWith({
      ".dockerignore": "Dockerfile\n.dockerignore\n*.yaml\nvalidation/\nREADME.md",
      "README.md": "---\ntitle: Mine\n---\nPrivate notes",
    });
    const { space, card } = await pushed(folder, { exclude: ".dockerignore" });
    expect(space.paths().join(" ")).toBe(
      ".dockerignore .gitattributes Dockerfile README.md environment.cjs openenv.yaml server.cjs",
    );
    expect(card.title).toBe("Mine");
    expect(space.text("README.md")).not.toContain("Private notes");
    expect(await failureOf(dryRun(folder, { exclude: "absent" }))).toContain("there is no file absent");
  });

  it.each([
    [Buffer.from("logs/\nréponses.txt\n", "latin1"), "rules:2 is not valid UTF-8"],
    ["logs/\r\ndata\\answers.txt\r\n", "rules:2 has a \\ where a folder ends"],
    ["data\\*.csv", "rules:1 has a \\"],
    ["data\\", "rules:1 has a \\"],
  ])("refuses an --exclude line that would keep nothing back (%#)", async (rules, message) => {
    expect(await failureOf(dryRun(packageWith({ rules }), { exclude: "rules" }))).toContain(message);
  });

  it("takes git's escapes in --exclude", async () => {
    const kept = { "#1.txt": "", "a [b].txt": "" };
    const folder = packageWith({ ...kept, "c.txt": "", rules: "# From C:\\work\n\\#1.txt\na\\ \\[b\\].txt\n" });
    expect(pathsOf(await dryRun(folder, { exclude: "rules" })).filter((path) => path.endsWith(".txt"))).toEqual([
      "c.txt",
    ]);
  });

  it.skipIf(process.platform === "win32")("reads --exclude and --secrets-file from pipes", async () => {
    const cwd = packageWith({ "a.txt": "correct horse battery", "b.txt": "correct horse battery" });
    const line = `"$0" "$1" push --dry-run --exclude <(echo a.txt) --secrets-file <(echo DB=correct horse battery)`;
    const { stderr } = await execa("bash", ["-c", line, process.execPath, CLI], { cwd, reject: false });
    expect(stderr.match(/\w\.txt.*/g)).toEqual(["b.txt:1: holds the value of the secret DB"]);
  });

  it("needs no file that validation does not, and no validation block", async () => {
    const folder = packageWith({ "README.md": undefined, "openenv.yaml": "name: sums\n" });
    const { card, warnings } = await pushed(folder);
    expect(card).toMatchObject({ title: "Sums", sdk: "docker" });
    expect(warnings).toContain("[static.manifest]");
  });

  it.each([
    [{ "openenv.yaml": "name: [" }, /openenv\.yaml:1/],
    [{ Dockerfile: undefined }, /has no Dockerfile/],
    [{ Dockerfile: "# nothing" }, /Dockerfile: has no FROM line/],
    [
      { Dockerfile: dockerfile({ steps: "COPY src/core /app" }) },
      /Dockerfile:2: COPY needs src\/core, which is not in the build context/,
    ],
    [{ ".gitignore": "*.cjs" }, /Dockerfile:7: COPY needs server\.cjs, which is left out by \.gitignore:1/],
    [{ "data/tasks.xlsx": LFS_POINTER }, /data\/tasks\.xlsx: is a Git LFS pointer.*git lfs pull/s],
    [{ "validation/options.yaml": "limits: {context_files: 2}" }, /past the limit of 2 files/],
    [{ "openenv.yaml": "name: sums\nvariables: [a]" }, /openenv\.yaml:2: variables: must be a mapping/],
  ])("stops before any request on what would break the build (%#)", async (files, message) => {
    const hub = await newHub();
    expect(await failureOf(hub.push(packageWith(files)))).toMatch(message);
    expect(hub.requests).toEqual([]);
  });

  it("warns of an ignored lockfile, and of a script that loses its mode", async () => {
    const Dockerfile = dockerfile({ steps: "COPY . .\nRUN ./setup.sh" });
    const { warnings } = await dryRun(
      packageWith({ Dockerfile, ".gitignore": "uv.lock", "uv.lock": "", "setup.sh": "as on Windows, no mode" }),
    );
    expect(warnings).toContain("Dockerfile:2: COPY would take uv.lock, which is left out by .gitignore:1");
    expect(warnings.join()).toContain("setup.sh will not be executable");
  });

  it("says so when the oracle is about to become public", async () => {
    const hub = await newHub();
    const warningsOf = async (options) => (await hub.push(packageWith(), options)).warnings.join();
    expect(await warningsOf()).toContain("validation/oracle.cjs will be public");
    expect(await warningsOf({ private: true })).not.toContain("public");
    expect(await warningsOf()).not.toContain("public");
  });
});

describe("a secret", () => {
  const line = `token = "${LEAKED_TOKEN}"\n`;
  const CHUNK = 256 * 1024;

  it.each([
    ["text", `a\r\nb\r\n${line}`, 3],
    ["UTF-16", Buffer.from(`\uFEFFa\nb\n${line}`, "utf16le"), 3],
    ["a binary file", Buffer.concat([Buffer.from([1, 2, 3, 4, 0, 255, 10]), Buffer.from(line)]), 2],
    ["two chunks", `${"abc\n".repeat(CHUNK / 2 - 5)}${line}${"abc\n".repeat(CHUNK)}`, CHUNK / 2 - 4],
  ])("in %s stops the push, by file and line", async (_, content, number) => {
    const message = await failureOf(dryRun(packageWith({ "src/config": content })));
    expect(message.match(/src\/config.*/g)).toEqual([`src/config:${number}: holds a Hugging Face token`]);
    expect(message).not.toContain(LEAKED_TOKEN.slice(3));
  });

  it("is let through on one line only, and is no matter in a file that stays", async () => {
    const folder = packageWith({ "a.py": line + line, ".env": line });
    expect(await failureOf(dryRun(folder, { allowSecrets: ["a.py:1"] }))).toContain("a.py:2");
    expect(await failureOf(dryRun(folder, { allowSecrets: ["a.py"] }))).toContain("one line of one file");
    expect(pathsOf(await dryRun(folder, { allowSecrets: ["a.py:1", "./a.py:2"] }))).toContain("a.py");
  });

  it("of this push is found whatever it looks like, and its file stays home", async () => {
    const folder = packageWith({
      "keys.txt": "DB=correct horse battery",
      "db.py": "\npassword = 'correct horse battery'",
    });
    const message = await failureOf(dryRun(folder, { secretsFile: join(folder, "keys.txt") }));
    expect(message).toContain("db.py:2: holds the value of the secret DB");
    expect(message).not.toMatch(/keys\.txt|horse/);
  });

  it.each(["utf8", "latin1", "utf16le"])(
    "of this push is found on each line that holds it, in %s",
    async (encoding) => {
      const value = "größeres Paßwort";
      const options = { secrets: { DB: value }, allowSecrets: ["db.py:1"] };
      const message = await failureOf(
        dryRun(packageWith({ "db.py": Buffer.from(`${value}\n\n${value}`, encoding) }), options),
      );
      expect(message.match(/db\.py.*/g)).toEqual(["db.py:3: holds the value of the secret DB"]);
    },
  );

  it("in a credential file that is brought back stops the push, and a file only named like one is named", async () => {
    const folder = packageWith({ ".env": "A=1\nDB_PASSWORD=tr0ub4dor", "ca.pem": "public", rules: "!.env" });
    expect(await failureOf(dryRun(folder, { exclude: "rules" }))).toContain(".env:2: holds a password or key");
    const { stdout, stderr } = await openenv(["push", folder, "--no-wait"], { env: (await newHub()).env });
    expect(stdout).toContain("Left out as credentials: .env");
    expect(stderr).toMatch(/Named like a secret.*ca\.pem/);
  });

  it("in HF_ENDPOINT is refused, and not shown", async () => {
    const hub = await newHub();
    const message = await failureOf(hub.push(packageWith(), { endpoint: hub.url.replace("//", "//me:hunter2@") }));
    expect(message).toContain("HF_ENDPOINT holds credentials");
    expect(message).not.toContain("hunter2");
  });

  it("is refused as a public variable or a build argument", async () => {
    expect(await failureOf(dryRun(packageWith(), { variables: { KEY: LEAKED_TOKEN } }))).toContain("Use --secret");
    const image = { registry: "registry.test", build: { buildArgs: { KEY: LEAKED_TOKEN } } };
    expect(await failureOf(dryRun(packageWith(), image))).toContain("--build-arg KEY holds a Hugging Face token");
  });
});

describe("the Dockerfile", () => {
  it("goes to the root, still valid, and the author's files stay as they are", async () => {
    const above = "FROM node:22-slim\nHEALTHCHECK --interval=30s \\\n  CMD curl -f localhost:8000/health\n";
    const original = `${above}CMD ["node", "server.cjs"]\n`;
    const folder = packageWith({
      Dockerfile: undefined,
      "server/Dockerfile": original,
      "server/Dockerfile.dockerignore": "x",
    });
    const before = await folderDigest(folder);
    const { space } = await pushed(folder);
    expect(space.text("Dockerfile")).toBe(`${above}ENV ENABLE_WEB_INTERFACE=true\nCMD ["node", "server.cjs"]\n`);
    expect(space.text(".dockerignore")).toBe("x");
    expect(await folderDigest(folder)).toBe(before);
  });

  it("is governed by the same ignore rules there, in UTF-8, whatever other file lies at the root", async () => {
    const rules = Buffer.from("\uFEFFréponses\r\n", "utf16le");
    const moved = { Dockerfile: undefined, "server/Dockerfile": dockerfile(), "Dockerfile.dockerignore": "other" };
    const { space } = await pushed(packageWith({ ...moved, ".dockerignore": rules }));
    expect([space.text(".dockerignore"), space.text("Dockerfile.dockerignore")]).toEqual(["réponses\n", "réponses\n"]);
  });

  it("gives the Space's build the arguments that ours gets, on the same lines", async () => {
    const Dockerfile =
      "ARG BUILD_MODE=in-repo\nFROM node:22-slim\nARG A=1 \\\n  ENV_NAME\nENV ENABLE_WEB_INTERFACE=1\n";
    const folder = writeFiles(join(folderWith(), "a $b_env"), { "openenv.yaml": "name: sums", Dockerfile });
    const { instructions } = parseDockerfile((await pushed(folder)).space.text("Dockerfile"));
    expect(instructions.map(({ at, assignments }) => [at.line, Object.fromEntries(assignments)])).toEqual([
      [1, { BUILD_MODE: "standalone" }],
      [2, {}],
      [3, { A: "1", ENV_NAME: "a $b" }],
      [5, { ENABLE_WEB_INTERFACE: "1" }],
    ]);
  });

  it("turns the page off under --no-interface, though the author turned it on", async () => {
    const Dockerfile = "FROM node:22-slim\nENV ENABLE_WEB_INTERFACE=true\n";
    const { space } = await pushed(packageWith({ Dockerfile }), { interface: false });
    expect(space.text("Dockerfile")).toBe(`${Dockerfile}ENV ENABLE_WEB_INTERFACE=false\n`);
  });

  it("gets another base image, and no other change", async () => {
    const stages = (base) =>
      `FROM ${base} AS builder\nFROM node:22-slim\nENV ENABLE_WEB_INTERFACE=1\nCOPY --from=builder /a /a\n`;
    const { space } = await pushed(packageWith({ Dockerfile: stages("node:22") }), { baseImage: "node:24" });
    expect(space.text("Dockerfile")).toBe(stages("node:24"));
  });
});

describe("the card", () => {
  it.each([8000, 7860])(
    "is made for a README that has none, with the real port %i and listed colours",
    async (port) => {
      const { space, card } = await pushed(packageWith({ "README.md": "# Sums\n" }, { port }));
      expect(card).toMatchObject({
        sdk: "docker",
        app_port: port,
        colorFrom: "blue",
        colorTo: "indigo",
        tags: ["openenv"],
      });
      expect(space.text("README.md")).toMatch(/\n---\n\n# Sums\n$/);
    },
  );

  it("keeps the author's values, and says where it cannot", async () => {
    const readme =
      "---\ntitle: Mine\nemoji: 🏆\ncolorTo: red\nsdk: gradio\napp_port: 7860\ntags: [maths]\nlicense:\n---\n";
    const { card, warnings } = await pushed(packageWith({ "README.md": readme }));
    expect(card).toEqual({
      title: "Mine",
      emoji: "🏆",
      colorFrom: "blue",
      colorTo: "red",
      sdk: "docker",
      app_port: 8000,
      tags: ["maths", "openenv"],
    });
    expect(warnings).toMatch(/README\.md:5: sdk is gradio.*README\.md:6: app_port is 7860/s);
  });

  it("is refused here, with the allowed values, when the Hub would refuse it", async () => {
    const hub = await newHub();
    const readme = `---\ncolorTo: orange\nshort_description: ${"a".repeat(61)}\nemoji: ??\n---\n`;
    const message = await failureOf(hub.push(packageWith({ "README.md": readme })));
    for (const part of ["README.md:2", "README.md:3", "README.md:4", "60 characters", "red, yellow, green"])
      expect(message).toContain(part);
    expect(hub.requests).toEqual([]);
  });

  it("is put to the Hub before the Space is created", async () => {
    const hub = await newHub();
    expect(await failureOf(hub.push(packageWith({ "README.md": "---\nlicense: My Own\n---\n" })))).toContain(
      '"license" must be',
    );
    expect(hub.repo("author/sums")).toBeUndefined();
  });

  it("gets the start command's port, and both places are named when the manifest says another", async () => {
    const Dockerfile = 'FROM node:22-slim\nCMD ["uvicorn", "app:app", "--port", "7860"]\n';
    const { card, warnings } = await pushed(packageWith({ Dockerfile, "README.md": undefined }));
    expect(card.app_port).toBe(7860);
    expect(warnings).toMatch(/openenv\.yaml:4: .*8000.*7860.*Dockerfile:2/);
  });

  it.each([
    ["UTF-8", (text) => text],
    ["UTF-16 with CRLF", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le")],
  ])("saved as %s keeps an emoji that holds the byte 0x8F", async (_, save) => {
    const { space, card } = await pushed(packageWith({ "README.md": save("---\nemoji: 🏆\n---\n✔️ Grüße\n") }));
    expect(card.emoji).toBe("🏆");
    expect(space.text("README.md")).toMatch(/---\n✔️ Grüße\n$/);
  });

  const withPage = { "app.py": "from openenv.core.env_server import create_app\napp = create_app(Env)" };
  const claimsPage = { "README.md": "---\nbase_path: /web\n---\n" };
  it.each([
    ["is absent for a server with no page", {}, {}, undefined],
    ["is dropped for a server with no page", claimsPage, {}, undefined],
    ["is added for the reference's server", withPage, {}, "/web"],
    ["is added for a route of the author's", { "app.py": '@app.get("/web")' }, {}, "/web"],
    [
      "stays for a route of the author's, with the built-in page off",
      { ...claimsPage, "app.py": '@app.get("/web")', Dockerfile: "FROM a:1\nENV ENABLE_WEB_INTERFACE=false" },
      {},
      "/web",
    ],
    ["is dropped under --no-interface", { ...withPage, ...claimsPage }, { interface: false }, undefined],
    [
      "is absent where the author turned the page off",
      { ...withPage, Dockerfile: "FROM a:1\nENV ENABLE_WEB_INTERFACE=0" },
      {},
      undefined,
    ],
    ["stays when it is the author's own", { ...withPage, "README.md": "---\nbase_path: /docs\n---\n" }, {}, "/docs"],
  ])("base_path %s", async (_, files, options, expected) => {
    expect((await pushed(packageWith(files), options)).card.base_path).toBe(expected);
  });
});
