import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "vitest";
import { REPOSITORY } from "./cli.js";

/** Something real that tests run against. The scripts in `.ci/peers/` provide each one. */
export function peer(name, isPresent, { optional = false } = {}) {
  let present: boolean | undefined;
  return { name, optional, isPresent: () => (present ??= Boolean(isPresent())) };
}

export const engine = peer("a Docker engine", () => spawnSync("docker", ["version"], { timeout: 30_000 }).status === 0);

export const CONTAINERD_HOST = process.env.TEST_CONTAINERD_HOST;
export const containerdEngine = peer(
  "an engine with the containerd store in TEST_CONTAINERD_HOST",
  () => CONTAINERD_HOST,
);

export const git = peer("git", () => spawnSync("git", ["--version"]).status === 0);

export const REGISTRY = process.env.TEST_REGISTRY;
export const registry = peer("a registry in TEST_REGISTRY", () => REGISTRY);

/** A program of the virtual environment that holds the Python reference: `python` or `openenv`. */
export const referenceBin = (program) =>
  join(process.env.TEST_REFERENCE ?? "", process.platform === "win32" ? "Scripts" : "bin", program);
export const reference = peer("the Python reference in TEST_REFERENCE", () => process.env.TEST_REFERENCE);

export const sharedPath = (...segments) => join(REPOSITORY, "..", "shared", ...segments);
export const sharedFiles = peer("the outside test files in ../shared", () => existsSync(sharedPath("corpus")), {
  optional: true,
});

/** A suite that needs peers. Without one it skips by name, except in CI, where it fails. */
export function describeWith(peers, title, suite) {
  const missing = peers.filter(({ isPresent }) => !isPresent());
  if (missing.length === 0) return describe(title, suite);
  const reason = `${title}: needs ${missing.map(({ name }) => name).join(" and ")}`;
  if (process.env.CI && missing.some(({ optional }) => !optional)) {
    return it(title, () => {
      throw new Error(reason);
    });
  }
  console.warn(`Skipped ${reason}`);
  return it.skip(reason, () => {});
}
