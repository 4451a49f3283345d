import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { applyFixes } from "../../src/adopt/apply.js";
import { proposeFixes } from "../../src/adopt/propose.js";
import { readCard } from "../../src/package/card/card.js";
import { parseDockerfile } from "../../src/package/dockerfile/dockerfile.js";
import { runtimeCopy } from "../../src/package/runtime-copy.js";
import { quoteLabel, writtenLabel } from "../../src/validation/image/labels.js";
import { validate } from "../../src/validation/validate.js";
import { dockerfile, LABELS, servedPackage } from "../catalogue/served-package.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine, REGISTRY, registry } from "../support/peers.js";
import { fixed } from "./support.js";

const unlabelled = dockerfile().replace(`${LABELS}\n`, "");
const withFiles = (files, more = {}) => servedPackage({ files, ...more });

it("leaves a sound package alone", async () => {
  expect(await fixed(servedPackage())).toMatchObject({ paths: [], notes: "" });
});

describe("labels", () => {
  it("takes them from what the package says", async () => {
    const files = {
      Dockerfile: unlabelled,
      "package.json": '{"version": "2.0.0", "description": "Costs $5,\\n\\"net\\""}',
    };
    const { read } = await fixed(withFiles(files, { manifest: { version: undefined } }));
    expect(read("Dockerfile")).toBe(`${unlabelled}LABEL org.opencontainers.image.title="sums" \\
      org.opencontainers.image.version="2.0.0" \\
      org.opencontainers.image.description="Costs \\$5, \\"net\\""
`);
  });

  it("marks those that it had to make up", async () => {
    const { read } = await fixed(withFiles({ Dockerfile: unlabelled }));
    expect(read("Dockerfile")).toContain("# CONFIRM: the package states no description.\nLABEL");
  });

  it("corrects one where it stands", async () => {
    const { read } = await fixed(servedPackage({ manifest: { version: "1.1.0" } }));
    expect(read("Dockerfile")).toBe(dockerfile().replace("1.0.0", "1.1.0"));
  });

  it("leaves one that a variable sets", async () => {
    const Dockerfile = dockerfile({ steps: "ARG V=dev" }).replace("1.0.0", "$V");
    expect(await fixed(withFiles({ Dockerfile }))).toMatchObject({
      paths: [],
      notes: expect.stringContaining("from a variable"),
    });
  });

  it("writes any text so that Docker reads it back", () => {
    const roundTrip = fc.property(fc.string(), (text) => {
      const parsed = parseDockerfile(`FROM a\nLABEL org.opencontainers.image.title=${quoteLabel(text)}\n`);
      expect(writtenLabel(parsed, "title").value).toBe(text);
    });
    fc.assert(roundTrip, { seed: 1 });
  });

  it("labels a Harbor task, and gives it no card", async () => {
    const task = {
      "task.toml": "",
      "instruction.md": "Do it.\n",
      "tests/test.sh": "#!/bin/sh\n",
      "environment/Dockerfile": "FROM a:1\n",
    };
    expect((await fixed(task)).paths).toEqual(["environment/Dockerfile"]);
  });
});

describe("the Space card", () => {
  it("is fixed, with its comments and the text below", async () => {
    const summary = "word ".repeat(20);
    const README = `---\n# mine\ncolorTo: orange\nemoji: ??\nshort_description: ${summary}\nsdk: docker\n---\n# Sums\n`;
    const { root, read } = await fixed(withFiles({ "README.md": README }));
    expect(read("README.md")).toBe(
      `---\n# mine\ncolorTo: yellow\nshort_description: ${summary.slice(0, 54)}…\nsdk: docker\napp_port: 8000\n---\n# Sums\n`,
    );
    const { report } = await validate(root, { level: "static", skipBuild: true });
    expect(report.verdict).toBe("warn");
  });

  it("is added with the image's port", async () => {
    const { root } = await fixed(withFiles({ "README.md": "# Sums\n" }, { port: 7860 }));
    expect(readCard({ root }).values).toEqual({ title: "sums", sdk: "docker", app_port: 7860 });
  });

  it("is not added when nothing tells the port", async () => {
    const files = { "README.md": undefined, Dockerfile: dockerfile().replace("EXPOSE 8000", "") };
    expect((await fixed(withFiles(files, { manifest: { port: undefined } }))).paths).toEqual([]);
  });

  it("is left alone when it is no YAML", async () => {
    const result = await fixed(withFiles({ "README.md": "---\na: b: c\n---\n", Dockerfile: unlabelled }));
    expect(result).toMatchObject({ paths: ["Dockerfile"], notes: expect.stringContaining("not valid YAML") });
  });
});

describe("ignore files", () => {
  const copiesAll = dockerfile({ steps: "COPY . /all\nCOPY venv /venv" });

  it("keep secrets and local state out, but not what is copied by name", async () => {
    const { read } = await fixed(
      withFiles({ Dockerfile: copiesAll, "server/.env": "A=1", "venv/a": "", ".env.example": "" }),
    );
    expect(read(".dockerignore").split("\n").slice(1, -1)).toEqual([
      ".git",
      ".env",
      ".venv",
      "node_modules",
      "**/__pycache__",
      ".pytest_cache",
      "outputs",
      "server/.env",
    ]);
    expect(read(".gitignore")).toBe("# Local state and secrets\nvenv/\nserver/.env\n");
  });

  it("gain only what is really there, when the author has written them", async () => {
    const files = { Dockerfile: copiesAll, ".env": "A=1", ".dockerignore": "docs", ".gitignore": ".*\n!.env\n" };
    const { read, paths } = await fixed(withFiles(files));
    expect(paths).toEqual([".dockerignore"]);
    expect(read(".dockerignore")).toBe("docs\n\n# Local state and secrets\n.env\n");
  });
});

it("refreshes a scaffold's copy of the runtime", async () => {
  const [[path, text], ...rest] = runtimeCopy();
  const { paths, read } = await fixed(withFiles({ ...Object.fromEntries(rest), [path]: `${text}// older\n` }));
  expect([paths, read(path)]).toEqual([[path], text]);
});

describe("a file as it was saved", () => {
  const expected = dockerfile().replace("1.0.0", "2");

  it.each([
    ["CRLF with a mark", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`)],
    ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["mixed line ends", (text) => Buffer.from(text.replace(/\n(?=WORKDIR)/, "\r\n"))],
  ])("stays in %s", async (_, save) => {
    const { read } = await fixed(withFiles({ Dockerfile: save(dockerfile()) }, { manifest: { version: "2" } }));
    expect(read("Dockerfile", null)).toEqual(save(expected));
  });
});

describe("writing", () => {
  const twoChanges = () => folderWith(withFiles({ Dockerfile: unlabelled, "README.md": undefined }));

  it("stops if a file has changed since", async () => {
    const proposal = await proposeFixes(twoChanges(), { skipBuild: true });
    writeFileSync(join(proposal.root, "README.md"), "mine");
    await expect(applyFixes(proposal)).rejects.toThrow("README.md has changed");
    expect(readFileSync(join(proposal.root, "Dockerfile"), "utf8")).toBe(unlabelled);
  });

  it("takes back what it wrote if a later file fails", async () => {
    const proposal = await proposeFixes(twoChanges(), { skipBuild: true });
    proposal.changes.push({ path: "server.cjs/x", after: Buffer.from("") });
    await expect(applyFixes(proposal)).rejects.toThrow("nothing was changed");
    expect(readFileSync(join(proposal.root, "Dockerfile"), "utf8")).toBe(unlabelled);
    expect(existsSync(join(proposal.root, "README.md"))).toBe(false);
  });

  it.skipIf(process.platform === "win32")("never follows a link out of the package", async () => {
    const [root, outside] = [twoChanges(), folderWith()];
    symlinkSync(outside, join(root, "out"));
    await expect(proposeFixes(root, { skipBuild: true })).rejects.toThrow(/out of the package/);
    await expect(applyFixes({ root, changes: [{ path: "out/a", after: Buffer.from("") }] })).rejects.toThrow(
      /out of the package/,
    );
    expect(readdirSync(outside)).toEqual([]);
  });
});

describeWith([engine, registry], "a base image", () => {
  const image = `${REGISTRY}/library/debian:bookworm-slim`;
  const from = (text) => withFiles({ Dockerfile: `${text}\n${dockerfile({ from: "base" })}` });

  it("gets its digest in the argument that names it, and still builds", async () => {
    const { root, read } = await fixed(from(`ARG BASE=${image}\nFROM $BASE AS base`), {});
    expect(read("Dockerfile").split("\n").slice(0, 2)).toEqual([
      expect.stringMatching(/^ARG BASE=.*:bookworm-slim@sha256:[0-9a-f]{64}$/),
      "FROM $BASE AS base",
    ]);
    const { report } = await validate(root, { only: ["static.oci_labels"] });
    expect(report.verdict).toBe("pass");
  });

  it("is named in a note when the registry does not have it", async () => {
    const { paths, notes } = await fixed(from(`FROM ${REGISTRY}/absent:latest AS base`), {});
    expect([paths, notes]).toEqual([[], expect.stringContaining("absent:latest gets no digest")]);
  });
});
