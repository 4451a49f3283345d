// The stand-in's template builder: it takes what Novita's takes, one base and plain steps, and runs it on the engine.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { folderWith } from "../folders.js";
import { REGISTRY } from "../peers.js";

/** The name under which the stand-in serves the test registry over HTTPS. */
export const NOVITA_REGISTRY = "registry.novita.test";

async function lineFor({ type, args, filesHash }, uploads, context) {
  if (type === "RUN" && args[1] === "root") return `RUN ${JSON.stringify(["/bin/bash", "-l", "-c", args[0]])}`;
  if (type !== "COPY" || !uploads.has(filesHash)) throw new Error(`the stand-in cannot take ${type} ${args}`);
  await execa("tar", ["-xz", "-C", context], { input: uploads.get(filesHash) });
  return `COPY ${JSON.stringify(args.slice(0, 2))}`;
}

/** Resolves to the image's id, or to the reason that the service would give. */
export async function buildOnEngine(base, steps, uploads) {
  const context = folderWith();
  const lines = [`FROM ${base.replace(NOVITA_REGISTRY, REGISTRY)}`, "USER root"];
  for (const step of steps) lines.push(await lineFor(step, uploads, context));
  writeFileSync(join(context, "Dockerfile"), lines.join("\n"));
  const network = process.env.OPENENV_BUILD_NETWORK ?? "default";
  const args = ["build", "--progress=plain", `--network=${network}`, context];
  const { failed, stderr } = await execa("docker", args, {
    reject: false,
    env: { BUILDX_NO_DEFAULT_ATTESTATIONS: "1" },
  });
  const log = [...stderr.matchAll(/^#\d+ \d+\.\d+ (.*)/gm)].map(([, line]) => line);
  if (!failed) return { log, image: /writing image (sha256:\w+)/.exec(stderr)[1] };
  const step = / > \[ *(\d+)\/\d+\]/.exec(stderr)?.[1];
  return { log, reason: { message: "failed to run command", step: step ? String(step - 1) : "base" } };
}
