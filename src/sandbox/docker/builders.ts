import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type BuildContext, copyContext } from "../../package/files/context.js";
import { Tail } from "../output.js";
import type { BuildSettings } from "../provider.js";
import { temporaryFolder } from "../temporary-folder.js";
import { DockerCommandMissing, snapFolder } from "./command.js";
import { type Engine, engineUnreachable, reasonOf, statusOf } from "./engine.js";

export interface BuildJob extends BuildSettings {
  /** The Dockerfile's text. */
  recipe: string;
  context: BuildContext;
  tags: string[];
  labels?: Record<string, string> | undefined;
  signal: AbortSignal;
  onLine(line: string): void;
}

export interface BuildOutput {
  isBuilt: boolean;
  log: string;
}

const PACKED_DOCKERFILE = ".openenv.Dockerfile";
const NO_BUILDKIT = /buildx component is missing|buildkit (is )?not supported by daemon|unknown flag: --progress/i;
/** Variables that would steer the docker command itself if they were put in its environment. */
const STEERS_DOCKER = /^(PATH|HOME|TMPDIR|USERPROFILE|(DOCKER|BUILDX|BUILDKIT|XDG|SSH|SSL|LD|DYLD)_.*)$/i;

function commandLine({ buildArgs = {}, tags, labels = {}, network, platform, noCache }: BuildJob) {
  const args = tags.map((tag) => `--tag=${tag}`);
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(buildArgs)) {
    // A value may be a token, and arguments show in the process list.
    const isPlainProxy = /_proxy$/i.test(name) && !value.includes("@");
    if (!STEERS_DOCKER.test(name) && !isPlainProxy) env[name] = value;
    args.push(`--build-arg=${Object.hasOwn(env, name) ? name : `${name}=${value}`}`);
  }
  for (const [name, value] of Object.entries(labels)) args.push(`--label=${name}=${value}`);
  if (network) args.push(`--network=${network}`);
  if (platform) args.push(`--platform=${platform}`);
  if (noCache) args.push("--no-cache");
  return { args, env };
}

async function buildWithCommand(engine: Engine, job: BuildJob): Promise<BuildOutput> {
  await using scratch = await temporaryFolder("build", snapFolder());
  const context = join(scratch.path, "context");
  const dockerfile = join(scratch.path, "Dockerfile");
  await copyContext(job.context, context, job.signal);
  await writeFile(dockerfile, job.recipe);
  await writeFile(`${dockerfile}.dockerignore`, "# The context is filtered already.\n");
  const { args, env } = commandLine(job);

  async function attempt(buildKit: boolean): Promise<BuildOutput> {
    const log = new Tail();
    const style = buildKit ? "--progress=plain" : "--force-rm";
    const { exitCode } = await engine.docker(["build", style, `--file=${dockerfile}`, ...args, context], {
      // Attestations would give each build a new id.
      env: {
        ...env,
        DOCKER_BUILDKIT: buildKit ? "1" : "0",
        BUILDX_BUILDER: engine.builder,
        BUILDX_NO_DEFAULT_ATTESTATIONS: "1",
      },
      signal: job.signal,
      onLine(line) {
        log.add(Buffer.from(`${line}\n`));
        job.onLine(line);
      },
    });
    return { isBuilt: exitCode === 0, log: String(log) };
  }

  // Podman has no BuildKit, and buildx would start one in a privileged container.
  if (process.env.DOCKER_BUILDKIT === "0" || engine.info.product === "Podman") return await attempt(false);
  const output = await attempt(true);
  return !output.isBuilt && NO_BUILDKIT.test(output.log) ? await attempt(false) : output;
}

async function packContext({ context, recipe }: BuildJob): Promise<Readable> {
  const { finishWith, pack } = await import("../tar.js");
  const archive = pack();
  archive.entry({ name: PACKED_DOCKERFILE }, recipe);
  // The engine drops the files that this one names, itself included, before it builds.
  archive.entry({ name: ".dockerignore" }, `.dockerignore\n${PACKED_DOCKERFILE}\n`);
  const entries = context.entries.filter(({ path }) => path !== ".dockerignore");
  return Readable.from(finishWith(archive, { ...context, entries }), { objectMode: false });
}

/** The classic builder over the engine's API. It reports failure inside a successful reply. */
async function buildWithApi(engine: Engine, job: BuildJob): Promise<BuildOutput> {
  const archive = await packContext(job);
  const log = new Tail();
  let failed = false;
  try {
    const input = await engine.api.buildImage(archive, {
      dockerfile: PACKED_DOCKERFILE,
      forcerm: true,
      abortSignal: job.signal,
      t: job.tags as unknown as string,
      ...(job.buildArgs && { buildargs: job.buildArgs }),
      ...(job.labels && { labels: job.labels }),
      ...(job.network && { networkmode: job.network }),
      ...(job.platform && { platform: job.platform }),
      ...(job.noCache && { nocache: true }),
    });
    for await (const line of createInterface({ input })) {
      const event: { stream?: string; error?: string } = line.trim() ? JSON.parse(line) : {};
      const text = event.stream ?? (event.error ? `${event.error}\n` : "");
      log.add(Buffer.from(text));
      job.onLine(text.trim());
      failed ||= event.error !== undefined;
    }
  } catch (error) {
    job.signal.throwIfAborted();
    if (statusOf(error) === undefined) throw engineUnreachable(engine.host, error);
    return { isBuilt: false, log: reasonOf(error) };
  }
  job.signal.throwIfAborted();
  // Only the closing line tells a whole build from a cut one.
  return { isBuilt: !failed && /^Successfully built /m.test(String(log)), log: String(log) };
}

/** Builds with BuildKit, else with the classic builder, else without the `docker` command, which a machine with only
 * Podman lacks, as does a CI container that is given just the engine's socket. */
export async function runBuilder(engine: Engine, job: BuildJob): Promise<BuildOutput> {
  try {
    return await buildWithCommand(engine, job);
  } catch (error) {
    if (error instanceof DockerCommandMissing) return buildWithApi(engine, job);
    throw error;
  }
}
