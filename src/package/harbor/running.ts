import { posix } from "node:path";
import type { Finding } from "../../support/finding.js";
import { kindOf } from "../files/read.js";
import type { Manifest } from "../manifest/manifest.js";
import { megabytesIn, type TaskConfig } from "./config.js";
import { COMPOSE_FILE, DOCKERFILE, readInstruction } from "./parts.js";
import { separateConfig, verifierImage } from "./separate.js";
import type { HarborTask, SeparateVerifier, TaskVariables } from "./task.js";
import type { LocatedDocument } from "./toml.js";

const DEFAULT_VERIFIER_SECONDS = 600;
const VARIABLE = /^\$\{([^}:]+)(?::-(.*))?\}$/;
const VERIFIER_COMPOSE_FILE = "tests/docker-compose.yaml";
const RUN_WITH_HARBOR = "Try it with Harbor itself: `harbor run -p . -a oracle`.";

/** The network during one phase. A phase's own setting wins, and `allow_internet` is the oldest spelling. */
export function networkOf(config: TaskConfig, phase: "agent" | "verifier"): Manifest["network"] {
  const { network_mode, allowed_hosts = [] } = config[phase].network_mode ? config[phase] : config.environment;
  const mode = network_mode ?? (config.environment.allow_internet === false ? "no-network" : "public");
  if (mode !== "allowlist") return { mode, allowed_hosts: [] };
  return { mode: allowed_hosts.length > 0 ? mode : "no-network", allowed_hosts };
}

/** Fills in each `${NAME}` and `${NAME:-default}`. A task is untrusted, so it gets only the values that the user gives. */
export const withValues = (variables: Record<string, string>, given: Record<string, string>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(variables).map(([name, value]) => {
      const [, variable = "", fallback = value] = VARIABLE.exec(value) ?? [];
      return [name, (Object.hasOwn(given, variable) ? given[variable] : undefined) ?? fallback];
    }),
  );

const variablesOf = (env: Record<string, string>): TaskVariables => ({ env: withValues(env, {}), envAsWritten: env });

function* obstacles(root: string, config: TaskConfig, { placeOf }: LocatedDocument): Generator<Finding> {
  const { environment, verifier, steps } = config;
  const cannotRun = (path: string[], what: string, fix = RUN_WITH_HARBOR): Finding => ({
    code: "task.unsupported",
    at: placeOf(path),
    message: `We cannot run a task with ${what}.`,
    fix,
  });
  if (steps.length > 0) yield cannotRun(["steps"], "several steps");
  if (environment.os.toLowerCase() !== "linux") yield cannotRun(["environment", "os"], "a Windows container");
  if (environment.tpu !== undefined) yield cannotRun(["environment", "tpu"], "a TPU");
  if (environment.mcp_servers.length > 0) yield cannotRun(["environment", "mcp_servers"], "MCP servers");
  if (kindOf(root, COMPOSE_FILE) === "file") yield { ...cannotRun([], "a Compose file"), at: { file: COMPOSE_FILE } };
  const separate = separateConfig(config);
  if (separate) {
    if (verifier.collect.length > 0) yield cannotRun(["verifier", "collect"], "commands that collect its artifacts");
    if (config.artifacts.some(({ source }) => !/^\/+[^/.]/.test(source) || source.split("/").includes("..")))
      yield cannotRun(["artifacts"], "an artifact that is not an absolute path below /", "Write its whole path.");
    if (kindOf(root, VERIFIER_COMPOSE_FILE) === "file")
      yield { ...cannotRun([], "a Compose file"), at: { file: VERIFIER_COMPOSE_FILE } };
  }
  const [forAgent, forVerifier] = [networkOf(config, "agent"), networkOf(config, "verifier")];
  if (!separate && forVerifier.mode !== "no-network" && JSON.stringify(forAgent) !== JSON.stringify(forVerifier)) {
    const table = verifier.network_mode ? "verifier" : "agent";
    yield cannotRun([table, "network_mode"], "one network for its agent and another for its verifier");
  }
  const tables = { environment, verifier, solution: config.solution, "verifier.environment": verifier.environment };
  for (const [table, settings] of Object.entries(tables)) {
    for (const [name, value] of Object.entries(settings?.env ?? {})) {
      const [, variable, fallback] = VARIABLE.exec(value) ?? [];
      if (variable === undefined || fallback !== undefined) continue;
      yield {
        code: "task.unsupported",
        at: placeOf([...table.split("."), "env", name]),
        message: `The task needs the host's variable ${variable}.`,
        fix: `Add -e ${variable}, or give it a default, as in "\${${variable}:-value}".`,
        data: { variable },
      };
    }
  }
}

function describeSeparate(root: string, task: TaskConfig, document: LocatedDocument): SeparateVerifier | undefined {
  const config = separateConfig(task);
  if (!config) return undefined;
  const { workdir, env, healthcheck } = config.environment;
  return {
    image: verifierImage(root, config, document),
    workdir,
    ...variablesOf(env),
    healthcheck,
    budgets: statedBudgets(config, document),
    network: networkOf(config, "verifier"),
    artifacts: config.artifacts.map(({ source, exclude }) => ({ source: posix.resolve("/", source), exclude })),
  };
}

function timeLimits(config: TaskConfig, { placeOf }: LocatedDocument): HarborTask["timeLimits"] {
  const limit = (name: string, seconds: number | undefined, path = name.split(".")) =>
    seconds === undefined ? [] : [{ name, seconds, at: placeOf(path) }];
  const phases = ["agent", "verifier"] as const;
  return [
    ...phases.flatMap((phase) => limit(`${phase}.timeout_sec`, config[phase].timeout_sec)),
    ...limit("environment.build_timeout_sec", config.environment.build_timeout_sec),
    ...config.steps.flatMap((step) =>
      phases.flatMap((phase) =>
        limit(`steps.${step.name}.${phase}.timeout_sec`, step[phase].timeout_sec, ["steps", phase, "timeout_sec"]),
      ),
    ),
  ];
}

export function statedBudgets({ environment }: TaskConfig, { placeOf }: LocatedDocument): HarborTask["budgets"] {
  const keys = { cpu: ["cpus"], memory_mb: ["memory_mb", "memory"], disk_mb: ["storage_mb", "storage"] } as const;
  return (["cpu", "memory_mb", "disk_mb"] as const).flatMap((field) => {
    const key = keys[field].find((candidate) => environment[candidate] !== undefined);
    const value = key && environment[key];
    if (!key || value === undefined) return [];
    return [
      { field, value: typeof value === "string" ? megabytesIn(value) : value, at: placeOf(["environment", key]) },
    ];
  });
}

export function describeRunning(
  root: string,
  config: TaskConfig,
  document: LocatedDocument,
  declared: { episodeSeconds: number; rewardKey: string | undefined },
): HarborTask {
  const { environment, agent, verifier, solution } = config;
  return {
    instruction: readInstruction(root),
    workdir: environment.workdir,
    ...variablesOf(environment.env),
    healthcheck: environment.healthcheck,
    agent: {
      user: agent.user?.toString(),
      timeoutSeconds: agent.timeout_sec ?? declared.episodeSeconds,
      ...variablesOf(solution.env),
    },
    verifier: {
      user: verifier.user?.toString(),
      timeoutSeconds: verifier.timeout_sec ?? DEFAULT_VERIFIER_SECONDS,
      ...variablesOf(verifier.env),
      isOffline: networkOf(separateConfig(config) ?? config, "verifier").mode === "no-network",
    },
    separate: describeSeparate(root, config, document),
    copiesEnvironment:
      Boolean(environment.docker_image) && kindOf(root, "environment") === "folder" && !kindOf(root, DOCKERFILE),
    rewardKey: declared.rewardKey,
    timeLimits: timeLimits(config, document),
    budgets: statedBudgets(config, document),
    obstacles: [...obstacles(root, config, document)],
  };
}
