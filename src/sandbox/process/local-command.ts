import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { flagOf, type Instruction, imageStages, readDockerfile } from "../../package/dockerfile/dockerfile.js";
import { expandWords } from "../../package/dockerfile/words.js";
import { kindOf, readText } from "../../package/files/read.js";
import type { Package } from "../../package/package.js";
import { messageOf, OpenEnvError } from "../../support/errors.js";
import { formatPlace } from "../../support/finding.js";
import { isObject, type JsonObject } from "../../support/json.js";
import { findProgram, localPath, virtualEnvironmentBin } from "./local-programs.js";

/** The package cannot be started on this machine as it is. That says nothing of its image. */
export class NotRunnableLocally extends OpenEnvError {}

export interface LocalAddress {
  port: number;
  /** Default: `127.0.0.1`. */
  host?: string | undefined;
}

export interface LocalCommand {
  /** A program, or a whole line when `shell` is set. */
  file: string;
  args: string[];
  shell: boolean;
  cwd: string;
  /** To lay over an environment: `PORT`, `HOST` and `PATH` at least. */
  env: Record<string, string>;
  /** Such as "the start script in package.json". */
  origin: string;
}

type Start = Pick<LocalCommand, "file" | "origin"> & Partial<LocalCommand>;
type Address = { HOST: string; PORT: string };

const PYTHON_APP = /^[A-Za-z_][\w.]*:[A-Za-z_][\w.]*$/;

function readProject(root: string): JsonObject | undefined {
  const text = readText(root, "package.json")?.text;
  try {
    const project: unknown = text === undefined ? undefined : JSON.parse(text);
    return isObject(project) ? project : undefined;
  } catch (error) {
    throw new NotRunnableLocally(`package.json is not valid JSON: ${messageOf(error)}`, { fix: "Fix it." });
  }
}

function isInstalled(name: string, folder: string): boolean {
  if (existsSync(join(folder, "node_modules", name)) || existsSync(join(folder, ".pnp.cjs"))) return true;
  return dirname(folder) !== folder && isInstalled(name, dirname(folder));
}

function fromStartScript({ root }: Package): Start | undefined {
  const { scripts, dependencies, devDependencies } = readProject(root) ?? {};
  if (!isObject(scripts) || typeof scripts.start !== "string" || !scripts.start.trim()) return undefined;
  const line = [scripts.prestart, scripts.start].filter((script) => typeof script === "string" && script).join(" && ");
  const namesIn = (group: unknown): string[] => (isObject(group) ? Object.keys(group) : []);
  const needed = [
    ...namesIn(dependencies),
    ...namesIn(devDependencies).filter((name) => line.split(" ").includes(name)),
  ];
  const missing = needed.filter((name) => !isInstalled(name, root));
  if (missing.length > 0) {
    throw new NotRunnableLocally(`The package's dependencies are not installed (${missing.join(", ")}).`, {
      fix: `Run \`npm install\` in ${root}.`,
    });
  }
  const origin = "the start script in package.json";
  // Without a shell in between, signals and exit codes are the server's own.
  const [program, ...args] = line.trim().split(/ +/);
  const plainNode = program === "node" && /^[\w ./=:@-]+$/.test(line);
  return plainNode ? { file: process.execPath, args, origin } : { file: line, shell: true, origin };
}

function hasUvicorn(bin: string): boolean {
  const programs = readdirSync(bin);
  return programs.includes("uvicorn") || programs.includes("uvicorn.exe");
}

function uvicorn(root: string, args: string[], origin: string): Start {
  const bin = virtualEnvironmentBin(root);
  // The environment's own Python still works after its folder has moved; its scripts do not.
  const python = bin && hasUvicorn(bin) ? findProgram("python", bin) : undefined;
  if (python) return { file: python, args: ["-m", "uvicorn", ...args], origin };
  const file = findProgram("uvicorn", localPath(root));
  if (file) return { file, args, origin };
  const requirements = ["requirements.txt", "server/requirements.txt"].find((name) => kindOf(root, name));
  const install = `uv venv && uv pip install -r ${requirements ?? "pyproject.toml"}`;
  throw new NotRunnableLocally(
    "The package's Python dependencies are not installed: uvicorn is not in .venv or on the PATH.",
    {
      fix: `Install them into .venv in ${root}, for example with \`${install}\`.`,
    },
  );
}

function fromManifestApp({ root, document }: Package, { HOST, PORT }: Address): Start | undefined {
  const app = document?.app;
  if (typeof app !== "string" || !PYTHON_APP.test(app)) return undefined;
  return uvicorn(root, [app, "--host", HOST, "--port", PORT], "the manifest's app");
}

/** Where the `COPY` instructions took a path of the image from. */
function localSource(source: Package, instructions: Instruction[], inImage: string): string | undefined {
  const context = source.imageSource.kind === "dockerfile" ? source.imageSource.context : ".";
  let workdir = "/";
  let found: string | undefined;
  for (const instruction of instructions) {
    const { keyword, words } = instruction;
    if (keyword === "WORKDIR") workdir = posix.resolve(workdir, words.join(" "));
    if (!["COPY", "ADD"].includes(keyword) || flagOf(instruction, "from")) continue;
    const below = posix.relative(posix.resolve(workdir, words.at(-1) ?? ""), inImage);
    for (const from of below.startsWith("..") ? [] : words.slice(0, -1)) {
      const copied = posix.join(context, from);
      const isThatFile = below === posix.basename(from) && kindOf(source.root, copied) === "file";
      const path = isThatFile ? copied : posix.join(copied, below);
      if (kindOf(source.root, path)) found = join(source.root, path);
    }
  }
  return found;
}

function withAddress(words: string[], { HOST, PORT }: Address): string[] {
  const values: Record<string, string> = { "--host": HOST, "--port": PORT, "--bind": `${HOST}:${PORT}` };
  return words.map((word, index) => {
    const [flag = "", value] = word.split("=");
    if (value !== undefined && Object.hasOwn(values, flag)) return `${flag}=${values[flag]}`;
    const before = words[index - 1] ?? "";
    return Object.hasOwn(values, before) ? (values[before] as string) : word;
  });
}

function fromDockerfile(source: Package, address: Address): Start | undefined {
  const dockerfile = readDockerfile(source);
  const stages = dockerfile ? imageStages(dockerfile) : [];
  const instructions = stages.flatMap((stage) => stage.instructions);
  const parts = ["ENTRYPOINT", "CMD"].flatMap((name) => instructions.findLast(({ keyword }) => keyword === name) ?? []);
  const [start] = parts;
  if (!start) return undefined;
  // Places in the image mean nothing here.
  const imageEnv = [...(stages.at(-1)?.env ?? [])].filter(([name]) => !/(^|_)(PATH|HOME|ENV)$|PYTHONPATH/.test(name));
  const env = { ...Object.fromEntries(imageEnv), ...address };
  // A start in shell form takes no arguments from CMD.
  const listed = (start.execForm ? parts : [start]).flatMap(({ execForm, text }) => execForm ?? ["sh", "-c", text]);
  const line = /^(\/bin\/)?(ba)?sh$/.test(listed[0] ?? "") && listed[1] === "-c" ? listed[2] : undefined;
  // One command, perhaps after `cd` and `exec`; anything more needs the image.
  const [, folder = ".", rest] = /^(?:cd +(\S+) *&& *)?(?:exec +)?([^;&|<>`(]+)$/.exec(line ?? "") ?? [];
  const [program, ...words] = line === undefined ? listed : expandWords(rest ?? "", new Map(Object.entries(env)));
  if (!program) return undefined;

  const moves = instructions.flatMap(({ keyword, words }) => (keyword === "WORKDIR" ? words.join(" ") : []));
  const workdir = posix.resolve("/", ...moves, folder);
  const local = (word: string): string | undefined => localSource(source, instructions, posix.resolve(workdir, word));
  const args = withAddress(words, address).map((word) => (/\/|\.\w+$/.test(word) && local(word)) || word);
  const origin = `the start command (${formatPlace(start.at)})`;
  const localWorkdir = local(".");
  const common = { env, cwd: localWorkdir && statSync(localWorkdir).isDirectory() ? localWorkdir : source.root };
  if (program === "uvicorn") return { ...uvicorn(source.root, args, origin), ...common };
  const file =
    (program.includes("/") && local(program)) || findProgram(posix.basename(program), localPath(source.root));
  if (file) return { file, args, origin, ...common };
  throw new NotRunnableLocally(`${program}, which ${origin} runs, is not installed on this machine.`, {
    fix: "Install it, or run the package in Docker.",
  });
}

/** Works out how to start a package's server on this machine. Runs nothing. Throws `NotRunnableLocally`. */
export function localCommand(source: Package, { port, host = "127.0.0.1" }: LocalAddress): LocalCommand {
  const address = { HOST: host, PORT: String(port) };
  const start = fromStartScript(source) ?? fromManifestApp(source, address) ?? fromDockerfile(source, address);
  if (!start) {
    throw new NotRunnableLocally("The package does not say how to start its server outside a container.", {
      fix: "Add a `start` script to package.json, `app: module:attribute` to openenv.yaml, or a one-command CMD.",
    });
  }
  if ([start.file, ...(start.args ?? [])].some((word) => word.includes("\0"))) {
    throw new NotRunnableLocally(`There is a NUL character in ${start.origin}.`, { fix: "Remove it." });
  }
  const env = {
    PYTHONUNBUFFERED: "1",
    PYTHONDONTWRITEBYTECODE: "1",
    ...start.env,
    ...address,
    PATH: localPath(source.root),
  };
  return { args: [], shell: false, cwd: source.root, ...start, env };
}
