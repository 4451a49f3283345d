import { dockerfile, LABELS, servedPackage } from "../served-package.js";

/** Put together here, so that this file holds nothing that looks like a token. */
export const TOKEN = ["hf", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iLoR"].join("_");
const KEY = `-----BEGIN ${"PRIVATE"} KEY-----\n${"MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2)}\n-----END PRIVATE KEY-----\n`;
const EMPTY_ZIP = Buffer.concat([Buffer.from("PK\x05\x06", "latin1"), Buffer.alloc(18)]);

const built = (steps, files = {}, from = "debian:bookworm-slim") =>
  servedPackage({ files: { Dockerfile: dockerfile({ from, steps }), ...files } });

/** An image with no base, which is quick to build and to read. */
export const bare = (steps, files = {}) => built(steps, files, "scratch");

/** Runs a command in one stage, and keeps only what it leaves in /out. */
export const madeBy = (command) =>
  servedPackage({
    files: {
      Dockerfile: `FROM debian:bookworm-slim AS make\nRUN mkdir /out && cd /out && ${command}\n${dockerfile({ from: "scratch", steps: "COPY --from=make /out /" })}`,
    },
  });

export const cycloneDx = (...purls) =>
  JSON.stringify({
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    components: purls.map((purl) => ({ type: "library", name: /([^/]+)@/.exec(purl)[1], purl })),
  });

const SIX = { "lib/six-1.16.0.dist-info/METADATA": "Name: six\nVersion: 1.16.0\n" };
const card = (settings) => servedPackage({ files: { "README.md": `---\n${settings}\n---\n` } });

const inImage = (fails) => (name, sees, files) => ({ name, fails, sees, files, engine: true });
const inFiles = (fails) => (name, sees, files) => ({ name, fails, sees, files, options: { skipBuild: true } });
const unreproducible = inImage("static.reproducible_build");
const cluttered = inImage("static.image_hygiene");
const unlisted = inImage("static.sbom");
const mislabelled = inImage("static.oci_labels");
const misarranged = inFiles("static.layout");
const sound = (name, files, level = "static") => ({ name, files, engine: true, options: { level } });

export const cases = [
  unreproducible("the build's time written to a file", /Dockerfile:4: between two builds, \/built-at has other/, () =>
    madeBy("date +%s%N > built-at"),
  ),
  unreproducible("a file with a random name", /\/tmp\.\w+ is only in the first build/, () => madeBy("mktemp -p .")),
  unreproducible("a build that fails", /Dockerfile:2/, () => madeBy("exit 3")),
  unreproducible("no Dockerfile", /Dockerfile/, () => servedPackage({ files: { Dockerfile: undefined } })),

  cluttered(
    "a secret deleted in a later layer",
    /Hugging Face token in \/token\.txt, line 1; a later step deletes/,
    () => built("COPY token.txt /\nRUN rm /token.txt", { "token.txt": TOKEN }),
  ),
  cluttered("a version-control folder", /version-control folder in \/app\/\.git/, () =>
    madeBy("mkdir -p app/.git && echo ref > app/.git/HEAD"),
  ),
  cluttered("a compiler", /adds a compiler: \/usr\/bin\/gcc-12/, () => madeBy("install -D /bin/true usr/bin/gcc-12")),
  cluttered("pip's cache", /pip's cache in \/root\/\.cache\/pip/, () =>
    bare("COPY body /root/.cache/pip/http-v2/a/body", { body: "cached" }),
  ),
  inFiles("static.image_hygiene")("a token in ENV", /Dockerfile:2: ENV writes a Hugging Face token/, () =>
    bare(`ENV HF_TOKEN=${TOKEN}`),
  ),
  inFiles("static.image_hygiene")("a .env that `COPY . .` takes along", /COPY adds a Hugging Face token in \.env/, () =>
    bare("COPY . /app", { ".env": `HF_TOKEN=${TOKEN}\n` }),
  ),

  inImage("static.layout")(
    "an archive left in the image",
    /Dockerfile:2: COPY adds the archive \/usr\/share\/data\.zip/,
    () => bare("COPY data.zip /usr/share/", { "data.zip": EMPTY_ZIP }),
  ),
  misarranged("a COPY source that is not there", /Dockerfile:2: COPY needs src\/core/, () =>
    bare("COPY src/core /app"),
  ),
  misarranged(
    "a manifest left at 8000 by a move to 7860",
    /openenv\.yaml:\d+: .* 8000, but EXPOSE at Dockerfile:4 gives 7860/,
    () => servedPackage({ port: 7860, manifest: { port: 8000 } }),
  ),
  misarranged("a card that leaves the port at the Hub's default", /means port 7860/, () => card("sdk: docker")),
  misarranged("a colour that the Hub does not know", /colorTo, "orange"/, () => card("colorTo: orange")),
  misarranged("a summary of 61 characters", /at most 60/, () => card(`short_description: ${"a".repeat(61)}`)),
  misarranged("an emoji mangled into question marks", /is not an emoji/, () => card("emoji: ??")),

  unlisted("a shipped SBOM that has fallen behind", /lists six 1\.15\.0, but the image has 1\.16\.0/, () =>
    bare("COPY lib /site-packages", { ...SIX, "sbom.cdx.json": cycloneDx("pkg:pypi/six@1.15.0") }),
  ),
  unlisted("an installed package without a version", /left-pad has no version/, () =>
    bare("COPY pad.json /app/node_modules/left-pad/package.json", { "pad.json": '{"name": "left-pad"}' }),
  ),
  unlisted("a deleted package database", /\/var\/lib\/dpkg\/status is missing/, () => built("RUN rm -r /var/lib/dpkg")),

  mislabelled("no labels", /has no .*title, .*version, .*description/, () =>
    servedPackage({ files: { Dockerfile: dockerfile({ from: "scratch" }).replace(LABELS, "") } }),
  ),
  mislabelled("labels on an earlier stage only", /has no .*title/, () =>
    servedPackage({
      files: { Dockerfile: `${dockerfile({ from: "scratch AS first" })}FROM scratch\nCOPY --from=first /app /app\n` },
    }),
  ),
  inFiles("static.oci_labels")(
    "a version label left behind",
    /version is "1\.0\.0", but the manifest's version is "1\.1\.0"/,
    () => servedPackage({ manifest: { version: "1.1.0" } }),
  ),

  sound("an ordinary apt build that adds a user", () =>
    built(
      "RUN apt-get update && apt-get install -y --no-install-recommends jq && rm -rf /var/lib/apt/lists/*\nRUN useradd -m app",
    ),
  ),
  sound("ordinary pip and uv builds", () =>
    built(
      `ENV UV_NO_CACHE=1
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
RUN uv venv /venv && uv pip install --python /venv --compile-bytecode -r requirements.txt`,
      { "requirements.txt": "six==1.16.0\n" },
      "python:3.12-slim",
    ),
  ),
  sound("an ordinary npm build", () =>
    built(
      "WORKDIR /app\nCOPY package*.json ./\nRUN npm ci --no-audit && npm cache clean --force",
      {
        "package.json": JSON.stringify({ dependencies: { "is-number": "^7.0.0" } }),
        "package-lock.json": JSON.stringify({
          lockfileVersion: 3,
          packages: { "": { dependencies: { "is-number": "^7.0.0" } }, "node_modules/is-number": { version: "7.0.0" } },
        }),
      },
      "node:22-slim",
    ),
  ),
  sound("an image with no shell", () => built("RUN rm /bin/sh /bin/dash /bin/bash", {}, "node:22-slim"), "runtime"),
  sound("test keys and archives inside installed packages", () =>
    bare("COPY lib /usr/local/lib/python3.12/site-packages\nCOPY lib/six /app/node_modules/six/test", {
      ...SIX,
      "lib/six/key.txt": KEY,
      "lib/six/sample.zip": EMPTY_ZIP,
      "lib/six/broken.dist-info/METADATA": "",
      "sbom.cdx.json": cycloneDx("pkg:pypi/six@1.16.0"),
    }),
  ),
  sound("compressed data, and a .env of plain settings", () =>
    madeBy("echo tasks > tasks.jsonl && gzip tasks.jsonl && echo PORT=8000 > .env"),
  ),
];
