import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { imageStages, parseDockerfile } from "../../src/package/dockerfile/dockerfile.js";
import { expandWord, expandWords } from "../../src/package/dockerfile/words.js";
import { findPort } from "../../src/package/port.js";
import { readPackage } from "../../src/package/read.js";
import { folderWith } from "../support/folders.js";

describe("a Dockerfile", () => {
  it("fills in FROM by whole names, defaults and build arguments", () => {
    const text =
      'ARG BASE=x\nARG BASE_IMAGE="y:1"\nARG TAG\nFROM $BASE_IMAGE AS Build\nFROM ${BASE}:${TAG:-2}\nfrom build\n';
    expect(parseDockerfile(text).stages.map(({ base }) => base)).toEqual(["y:1", "x:2", "build"]);
    expect(parseDockerfile(text, "Dockerfile", { TAG: "3" }).stages[1].base).toBe("x:3");
    expect(imageStages(parseDockerfile(text)).map(({ index }) => index)).toEqual([0, 2]);
  });

  it("joins continued lines around comments, and sets flags and here-documents apart", () => {
    const text =
      'FROM a\nENV DIR /my app\nCOPY --from=b --chown=1:1 \\\n# why\n  x $DIR/\nRUN <<-EOF\n\tFROM nothing\n\tEOF\nCMD ["a", "$B"]\n';
    const [, , copy, run, command] = parseDockerfile(text).instructions;
    expect(copy).toMatchObject({
      at: { line: 3 },
      endLine: 5,
      flags: [
        { name: "from", value: "b" },
        { name: "chown", value: "1:1" },
      ],
      words: ["x", "/my app/"],
    });
    expect(run.heredocs).toEqual([{ name: "EOF", content: "FROM nothing", line: 7 }]);
    expect(command.execForm).toEqual(["a", "$B"]);
  });

  it("stays small when a value doubles at every line", () => {
    const { stages } = parseDockerfile(`FROM a\nENV A=x\n${"ENV A=$A$A\n".repeat(200)}`);
    expect(stages[0].env.get("A").length).toBeLessThan(200_000);
  });

  it("parses any text", () => {
    const pieces = fc.constantFrom(
      "FROM ",
      "RUN ",
      "COPY ",
      "ENV ",
      "ARG ",
      "a",
      "=",
      " ",
      "\n",
      "\\",
      "$",
      "{",
      "}",
      ":-",
      '"',
      "'",
      "<<",
      "EOF",
      "[",
      "]",
      "--",
      "#",
      "# escape=`\n",
      "`",
    );
    const property = fc.property(fc.array(pieces, { maxLength: 25 }), (parts) => {
      const text = parts.join("");
      for (const { at, endLine } of parseDockerfile(text).instructions)
        expect(at.line <= endLine && endLine <= text.split("\n").length).toBe(true);
    });
    fc.assert(property, { seed: 6, numRuns: 5000 });
  });

  it.skipIf(process.platform === "win32")("expands variables as a shell does", () => {
    const variables = new Map([
      ["A", "1.2.3"],
      ["AB", "x"],
      ["EMPTY", ""],
    ]);
    const piece = fc.constantFrom(
      "$A",
      "$AB",
      "${A}B",
      "$ABC",
      "${EMPTY:-d}",
      "${EMPTY-d}",
      "${NONE:-$A}",
      "${A:+p}",
      "${A%.*}",
      "${A%%.*}",
      "${A#*.}",
      "${A##*.}",
      "'$A'",
      '"$A"',
      "\\$A",
      "/",
    );
    const words = fc
      .sample(fc.array(piece, { minLength: 1, maxLength: 4 }), { seed: 7, numRuns: 200 })
      .map((parts) => `_${parts.join("")}`);
    const shell = execFileSync("/bin/sh", ["-c", `printf '%s\\n' ${words.join(" ")}`], {
      env: Object.fromEntries(variables),
      encoding: "utf8",
    });
    expect(expandWords(words.join(" "), variables)).toEqual(shell.trimEnd().split("\n"));
    expect(expandWord("$HOME/x", variables, { keepUnknown: true })).toBe("$HOME/x");
  });
});

describe("the port", () => {
  const portOf = async (files) => findPort(await readPackage(folderWith({ "openenv.yaml": "name: a\n", ...files })));

  it.each([
    ['CMD ["uvicorn", "app:app", "--port", "7860"]', "the start command"],
    ["EXPOSE 8000\nCMD uvicorn app:app --port=7860", "the start command"],
    ['CMD ["sh", "-c", "cd /app && uvicorn app:app --port ${PORT:-7860}"]', "the start command"],
    ["CMD sh -c 'exec uvicorn app:app --port \"$P\"'".replace("CMD", "ENV P=7860\nCMD"), "the start command"],
    ["CMD gunicorn -b 0.0.0.0:7860 app:app", "the start command"],
    ["EXPOSE 7860\nCMD uvicorn api:app --port 9000 & streamlit run ui.py --server.port 7860", "the start command"],
    ['ENV PORT=7860\nCMD ["python", "app.py"]', "ENV PORT"],
    ["ARG P=7860\nEXPOSE $P/tcp", "EXPOSE"],
    ["EXPOSE 1\nFROM b\nEXPOSE 7860", "EXPOSE"],
    ["HEALTHCHECK --interval=5s \\\n CMD curl -f http://localhost:7860/health", "HEALTHCHECK"],
  ])("is 7860 for %j", async (lines, by) => {
    expect(await portOf({ Dockerfile: `FROM a\n${lines}\n` })).toMatchObject({
      port: 7860,
      origin: expect.stringContaining(`${by} at Dockerfile:`),
    });
  });

  it.each([
    [{ "openenv.yaml": 'name: a\nport: "7860"\n' }, 7860, "the manifest's port at openenv.yaml:2"],
    [{ "openenv.yaml": "name: a\nserver:\n  port: 7860\n" }, 7860, "the manifest's server.port at openenv.yaml:3"],
    [
      { "README.md": "\uFEFF---\r\nsdk: docker\r\napp_port: 9000\r\n---\r\n" },
      9000,
      "the Space card's app_port at README.md:3",
    ],
    [{ "README.md": "---\nsdk: docker\n---\n" }, 7860, "the Space card without app_port at README.md:2"],
    [{ "server/Dockerfile": "FROM a\nEXPOSE 81\n" }, 81, "EXPOSE at server/Dockerfile:2"],
    [{ "openenv.yaml": "name: a\nport: auto\n" }, 8000, "the default, since the package names none"],
  ])("comes from %j", async (files, port, origin) => {
    expect(await portOf(files)).toMatchObject({ port, origin });
  });

  it("keeps every claim, so that a disagreement can be named", async () => {
    const { claims } = await portOf({
      "openenv.yaml": "name: a\nport: 8000\n",
      Dockerfile: "FROM a\nCMD uvicorn a:a --port 7860\n",
    });
    expect(claims.map(({ source, port }) => [source, port])).toEqual([
      ["command", 7860],
      ["manifest", 8000],
    ]);
  });
});
