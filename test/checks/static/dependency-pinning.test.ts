import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { rulesOut } from "../../../src/validation/pinning/python-requirements.js";
import { pinOfImage } from "../../../src/validation/pinning/versions.js";
import { TOKEN } from "../../catalogue/cases/image.js";
import { describeFaults, resultOf } from "../../catalogue/run.js";

const ID = "static.dependency_pinning";
const COMMIT = "4f9c2ab0d1e2f3a4b5c6d7e8f9a0b1c2d3e4f5a6";

describeFaults(ID);

const judge = (steps, files = {}) =>
  resultOf(
    ID,
    { "openenv.yaml": "name: a\n", Dockerfile: `FROM a:1\nWORKDIR /app\n${steps}\n`, ...files },
    { skipBuild: true },
  );

/** Each row is the Dockerfile's steps, the other files, and a status or what the failure must say. */
function describeBuilds(title, rows) {
  describe(title, () => {
    it.each(rows)("%j (%#)", async (steps, files, expected) => {
      const { status, evidence } = await judge(steps, files);
      expect(status, evidence.join("\n")).toBe(typeof expected === "string" ? expected : "fail");
      if (expected instanceof RegExp) expect(evidence.join("\n")).toMatch(expected);
    });
  });
}

const project = (...dependencies) => `[project]\nname = "a"\ndependencies = ${JSON.stringify(dependencies)}\n`;
const locked = (name, version, ...needs) =>
  `[[package]]\nname = "${name}"\nversion = "${version}"\nsource = { virtual = "." }\ndependencies = [${needs.map((need) => `{ name = "${need}" }`)}]\n`;
const uv = (wanted, ...entries) => ({ "pyproject.toml": project(wanted), "uv.lock": entries.join("\n") });
const SYNC = "COPY . .\nRUN if [ -f uv.lock ]; then uv sync --frozen; else pip install .; fi";

describeBuilds("pip", [
  ["RUN pip install --no-cache-dir -i https://example.com/simple 'a[b]==1.0' c===2", {}, "pass"],
  ['RUN ["/venv/bin/python3", "-m", "pip", "install", "a"]', {}, /Dockerfile:3: no exact version for a$/],
  ["RUN set -e; \\\n  sudo -H pip3 install a==1 \\\n  'b==1.*'", {}, /Dockerfile:5: no exact version for b==1\.\*/],
  ["RUN <<EOF\nset -e\npip install a\nEOF", {}, /Dockerfile:5: no exact version for a/],
  ["RUN bash <<EOF\npip install a\nEOF", {}, /Dockerfile:4: no exact version for a/],
  ["RUN sh -c 'cd /tmp && pip install a'", {}, /no exact version for a/],
  ["RUN echo 'pip install a' # pip install b", {}, "pass"],
  ["ARG V=1.2\nRUN pip install a==$V", {}, "pass"],
  ["RUN pip install --upgrade pip", {}, /no exact version for pip/],
  [`RUN pip install git+https://example.com/a.git@${COMMIT}`, {}, "pass"],
  ["RUN pip install 'a @ git+https://example.com/a.git@main'", {}, /no exact version/],
  [
    "COPY r.txt .\nRUN pip install -r r.txt",
    { "r.txt": "# c\na==1 \\\n  --hash=sha256:ab\nb==2 ; os_name == 'nt'\n" },
    "pass",
  ],
  [
    "COPY r.txt .\nRUN pip install -r r.txt",
    { "r.txt": Buffer.from("\uFEFFa==1\r\nb\r\n", "utf16le") },
    /r\.txt:2: .* for b$/,
  ],
  [
    "COPY s/ /s\nRUN pip install -r/s/r.txt",
    { "s/r.txt": "-r base.txt\n-r r.txt", "s/base.txt": "a>=1" },
    /s\/base\.txt:1/,
  ],
  ["COPY r.txt /tmp/x\nRUN cd /tmp && uv pip sync x", { "r.txt": "a" }, /r\.txt:1/],
  ["RUN --mount=type=bind,source=r.txt,target=/r pip install -r /r", { "r.txt": "a" }, /r\.txt:1/],
  ["COPY <<EOF r.txt\na==1\nb\nEOF\nRUN pip install -r r.txt", {}, /Dockerfile:5: .* for b$/],
  ["COPY c.txt .\nRUN pip install -c c.txt a", { "c.txt": "A==1" }, "pass"],
  ["COPY . .\nRUN pip install -e .", { "pyproject.toml": project("a>=1") }, /pyproject\.toml:3: .* a>=1/],
  [
    "COPY . .\nRUN pip install -r r.txt && pip install .",
    { "pyproject.toml": project("a>=1"), "r.txt": "a==1" },
    "pass",
  ],
  ["COPY . .\nRUN pip install --no-deps .", { "pyproject.toml": project("a>=1") }, "pass"],
  ["COPY . .\nRUN pip install .", { "setup.py": "setup(install_requires=['a[b]==1', 'c'])" }, /setup\.py.* for c$/],
  ["COPY . .\nRUN ./setup.sh", { "setup.sh": "#!/bin/sh\npip install a\n" }, /setup\.sh:2/],
  ["COPY s /s\nRUN cp /s/r.txt . && pip install -r r.txt", { "s/r.txt": "a" }, /s\/r\.txt:1/],
  ["RUN pip install -r /from/the/base.txt", {}, "skip"],
  ["RUN uvx ruff@0.5.0 check && pipx install poetry==2.0.0", {}, "pass"],
  ["RUN uv tool install ruff", {}, /no exact version for ruff/],
]);

describeBuilds("Python lockfiles", [
  [SYNC, uv("B_c>=1", locked("a", "1", "b-c"), locked("b-c", "1.5")), "pass"],
  [SYNC, uv("b>=2", locked("a", "1", "b"), locked("b", "1.5")), /it has b 1\.5, where >=2 is asked for/],
  [SYNC, uv("b", locked("a", "1", "b"), locked("b", "1", "c")), /it lacks c, which b needs/],
  [SYNC, uv("b", locked("a", "1", "b", "c"), locked("b", "1"), locked("c", "1")), /it still installs c/],
  [SYNC, uv("b", '[[package]]\nname = "b"\nversion = "1"'), /no source for b/],
  [SYNC, uv("b", "placeholder"), /uv\.lock:1: is not valid TOML/],
  [
    "COPY . .\nRUN uv sync",
    { ...uv("b", locked("a", "1", "b"), locked("b", "1")), ".dockerignore": "*.lock" },
    /without uv\.lock/,
  ],
  [
    "COPY . .\nRUN uv export -o r.txt && pip install -r r.txt",
    uv("b", locked("a", "1", "b"), locked("b", "1")),
    "pass",
  ],
  [
    "COPY . .\nRUN poetry install",
    {
      "pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.11"\nb = "^1.2"\n',
      "poetry.lock": locked("b", "2.0"),
    },
    /it has b 2\.0, where \^1\.2/,
  ],
  [
    "COPY . .\nRUN pipenv install --deploy",
    { Pipfile: '[packages]\nb = "*"\n', "Pipfile.lock": '{"default": {"b": {"version": "==1.0"}}}' },
    "pass",
  ],
]);

const node = (name, lock) => ({ "package.json": '{"dependencies": {"@s/a": "^1.0.0"}}', [name]: lock });
const npmLock = (entry) => node("package-lock.json", JSON.stringify({ packages: { "node_modules/@s/a": entry } }));
const pnpmLock = (range) =>
  node(
    "pnpm-lock.yaml",
    `importers:\n  .:\n    dependencies:\n      '@s/a': {specifier: ${range}}\npackages:\n  '@s/a@1.0.0': {}\n`,
  );
const ANY_MANAGER = `COPY . .
RUN if [ -f yarn.lock ]; then yarn --frozen-lockfile; elif [ -f package-lock.json ]; then npm ci; else pnpm i; fi`;

describeBuilds("Node", [
  [ANY_MANAGER, npmLock({ version: "1.2.0" }), "pass"],
  [ANY_MANAGER, npmLock({ version: "2.0.0" }), /it has @s\/a 2\.0\.0, where \^1\.0\.0/],
  [ANY_MANAGER, npmLock({ version: "1.2.0", dependencies: { b: "1" } }), /it lacks b, which @s\/a needs/],
  [ANY_MANAGER, node("package-lock.json", "{}"), /it lacks @s\/a/],
  [ANY_MANAGER, pnpmLock("^1.0.0"), "pass"],
  [ANY_MANAGER, pnpmLock("^0.9.0"), /made for @s\/a@\^0\.9\.0/],
  [ANY_MANAGER, node("yarn.lock", '"@s/a@1", "@s/a@^1.0.0":\n  version "1.2.0"\n'), "pass"],
  [ANY_MANAGER, node("yarn.lock", '"@s/a@npm:^1.0.0":\n  version: 1.2.0\n'), "pass"],
  [ANY_MANAGER, node("yarn.lock", "# yarn lockfile v1\n"), /it lacks @s\/a@\^1\.0\.0/],
  ["COPY . .\nRUN npm ci && npx tsc && npm run build", npmLock({ version: "1.2.0" }), "pass"],
  ["COPY . .\nRUN npm install --no-package-lock", npmLock({ version: "1.2.0" }), /without a lockfile/],
  ["COPY . .\nRUN npm install", { "package.json": '{"dependencies": {"a": "1.0.0", "b": "file:b"}}' }, "pass"],
  ["RUN npm i -g @s/a@1.2.3 pnpm@9", {}, /no exact version for pnpm@9$/],
  ["RUN npx -y playwright install", {}, /no exact version for playwright/],
]);

describeBuilds("downloads and other installers", [
  ["RUN apt-get install -y curl wget git && apk add jq", {}, "pass"],
  ["RUN curl -fsSLo a.tgz https://example.com/v1.2.3/a-$(uname -m).tgz", {}, "pass"],
  ["RUN wget -qO- https://example.com/releases/latest/download/a-1.0.tgz", {}, /names no version/],
  ['RUN sh -c "$(curl https://example.com/get)"', {}, /names no version/],
  ["RUN curl -O https://example.com/a && echo 'ab a' | sha256sum -c -", {}, "pass"],
  ["RUN curl https://example.com/linux/gpg | gpg --dearmor", {}, "pass"],
  ["ADD https://example.com/a.tgz /", {}, /names no version/],
  ["ADD --checksum=sha256:ab https://example.com/a.tgz /", {}, "pass"],
  ["ADD https://example.com/a.git#main /a", {}, /cloned at a branch/],
  ["RUN git clone --depth 1 https://example.com/a", {}, /cloned at a branch/],
  [`RUN git clone https://example.com/a\nRUN git -C a checkout ${COMMIT}`, {}, "pass"],
  [
    `RUN git clone https://example.com/a && git clone https://example.com/b && git -C b checkout ${COMMIT}`,
    {},
    /\/a is cloned/,
  ],
  ["RUN git clone -b v1.2 https://example.com/a", {}, "pass"],
  ["COPY --from=example.com/uv:latest /uv /bin/", {}, /uv:latest has neither/],
  ["FROM b AS unused\nFROM a:1 AS used\nFROM used\nCOPY --from=0 / /", {}, "pass"],
  ["RUN conda install -c conda-forge a=1.2 b", {}, /no exact version for b$/],
  ["RUN go install example.com/a@latest && cargo install b --version 1.0.0", {}, /for example\.com\/a@latest$/],
]);

it.each([
  ["node", "floating"],
  ["localhost:5000/node", "floating"],
  ["node:bookworm-slim", "floating"],
  ["node:lts-alpine3.20", "floating"],
  ["debian:stable", "floating"],
  ["debian:bookworm-slim", "numbered"],
  ["python:3.12-slim", "numbered"],
  [`node:latest@sha256:${"a".repeat(64)}`, "digest"],
])("takes %s to be %s", (reference, pin) => {
  expect(pinOfImage(reference)).toBe(pin);
});

it("gives up on stages that copy from each other without end", async () => {
  const stage = (index) => `FROM a:1\n${["a", "b", "c"].map((name) => `COPY --from=${index} /${name} /`).join("\n")}`;
  const stages = Array.from({ length: 40 }, (_, index) => stage(index)).join("\n");
  expect((await judge(`${stages}\nRUN pip install -r r.txt`)).status).toBe("skip");
});

it("notes a tag that can move", async () => {
  expect((await judge("")).evidence).toContain("Dockerfile:1: the tag of a:1 can move");
});

it("keeps a token in an address out of the report", async () => {
  expect(JSON.stringify(await judge(`RUN git clone https://me:${TOKEN}@example.com/a`))).not.toContain(TOKEN);
});

it("never rules a version out by a bound made from it", () => {
  const version = fc.array(fc.nat(20), { minLength: 2, maxLength: 4 }).map((parts) => parts.join("."));
  const holds = fc.property(version, (text) => {
    expect(["==", ">=", "<=", "~=", "^", "~"].filter((operator) => rulesOut(operator + text, text))).toEqual([]);
    expect(["!=", ">", "<"].every((operator) => rulesOut(operator + text, text))).toBe(true);
  });
  fc.assert(holds, { seed: 1 });
});

it("gives a verdict on any run of commands", async () => {
  const words =
    "pip install -r uv sync npm ci git clone curl if then fi && | ; ' \" $( ) . / a==1 <<EOF \\ sh -c cd cp -e".split(
      " ",
    );
  const decides = fc.asyncProperty(fc.array(fc.constantFrom(...words), { maxLength: 12 }), async (command) => {
    expect((await judge(`COPY . .\nRUN ${command.join(" ")}`)).status).not.toBe("error");
  });
  await fc.assert(decides, { seed: 1, numRuns: 150 });
});
