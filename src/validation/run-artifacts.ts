import { installedVersion } from "../support/installation.js";
import { localEntries, type Policy } from "./policy.js";
import type { Report } from "./report.js";

/** The files that every artifacts bundle has. Checks replace the two empty ones when an episode is played. */
export function runArtifacts(
  report: Report,
  policy: Policy,
  cleanup: { required: boolean; failures: string[] },
): [string, unknown][] {
  const statusOf = new Map(report.results.map(({ check_id, status }) => [check_id, status]));
  const checks = localEntries(policy).map(({ check_id, level, severity }) => ({
    check_id,
    level,
    severity,
    status: statusOf.get(check_id) ?? null,
  }));
  const { provider = null, image_ref = null } =
    report.results.find(({ check_id }) => check_id === "runtime.startup")?.measured ?? {};
  return [
    ["coverage.json", { policy_version: report.policy_version, levels_run: report.levels_run, checks }],
    [
      "cleanup.json",
      { required: cleanup.required, completed: cleanup.failures.length === 0, failures: cleanup.failures },
    ],
    [
      "run-manifest.json",
      {
        tool: {
          name: "openenv-cli",
          version: installedVersion(),
          node: process.version,
          platform: `${process.platform}-${process.arch}`,
        },
        source_digest: report.source_digest,
        policy_version: report.policy_version,
        provider,
        image_ref,
      },
    ],
    ["collector-trace.json", []],
    ["collector-evidence.json", {}],
  ];
}
