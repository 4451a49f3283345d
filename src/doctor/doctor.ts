import { homedir, release } from "node:os";
import type { EngineInfo } from "../sandbox/docker/engine-info.js";
import { type DockerProvider, openDockerProvider } from "../sandbox/docker/index.js";
import type { ProviderOptions } from "../sandbox/provider.js";
import { installedVersion } from "../support/installation.js";
import { mapTexts, redactor } from "../support/redact.js";
import { registryHost, tryHubToken, tryRegistry } from "./accounts.js";
import { describeEngine, ENGINE_TRIALS, tryEngine } from "./engine.js";
import { attempt, notTried, passed, type Trial } from "./trial.js";

export interface DoctorOptions extends ProviderOptions {
  /** A prefix such as `ghcr.io/acme`, whose login is tried. */
  registry?: string | undefined;
}

export interface Diagnosis {
  ok: boolean;
  openenv: string;
  node: string;
  system: string;
  engine: Record<string, unknown> | null;
  trials: Trial[];
}

/** All but the machine's name, under the names that our other JSON uses. */
const engineFacts = ({ hostname: _hostname, ...info }: EngineInfo): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(info).map(([name, value]) => [name.replace(/[A-Z]/g, (first) => `_${first.toLowerCase()}`), value]),
  );

/** A builder's or registry's words may quote an address with a password in it. */
const withoutPrivateParts = (text: string): string =>
  redactor()(text.replace(/\/\/[^\s/@]*@/g, "//").replaceAll(`${homedir()}/`, "~/"));

async function registryTrial(provider: DockerProvider | undefined, options: DoctorOptions): Promise<Trial> {
  const [name, { registry }] = ["registry login", options];
  if (!registry)
    return { name, status: "skip", message: "No registry was named.", fix: "Add --registry HOST.", seconds: 0 };
  if (!provider) return notTried(name, "engine");
  return attempt(name, options, () => tryRegistry(provider.engine, registryHost(registry), options));
}

/** Tries each thing that the commands need of this machine. The result holds no secret. */
export async function diagnose(options: DoctorOptions = {}): Promise<Diagnosis> {
  let provider: DockerProvider | undefined;
  const engine = await attempt("engine", options, async () => {
    provider = await openDockerProvider(options);
    return passed(describeEngine(provider.engine));
  });
  const others = await Promise.all([
    provider
      ? tryEngine(provider, options.build?.network, options)
      : ENGINE_TRIALS.map((name) => notTried(name, "engine")),
    registryTrial(provider, options),
    attempt("Hub token", options, () => tryHubToken(options)),
  ]);
  const trials = [engine, ...others.flat()];
  return {
    ok: trials.every(({ status }) => status !== "fail"),
    openenv: installedVersion(),
    node: process.versions.node,
    system: `${process.platform} ${release()} ${process.arch}`,
    engine: provider ? engineFacts(provider.engine.info) : null,
    trials: mapTexts(trials, withoutPrivateParts),
  };
}
