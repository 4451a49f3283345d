import { type AccessOptions, locate } from "../../play/wire/address.js";
import { answered, type Endpoint } from "../../play/wire/endpoint.js";
import type { Finding } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { type WorkOptions, withProgress } from "../../support/progress.js";
import { type Status, skip } from "../check.js";
import { reportRedactor } from "../engine/redaction.js";
import type { Transcript, Verdict } from "../report.js";
import type { Assessment, Row } from "../reporters/assessment.js";
import { type Criterion, type Mode, type Survey, survey } from "./criteria.js";
import { diagnose } from "./diagnosis.js";
import { playEpisode } from "./episode.js";

export interface LiveOptions extends AccessOptions, WorkOptions {}

/** The reference's JSON for a running server. `episode` and `diagnosis` are ours. */
export interface LiveReport {
  target: string;
  validation_type: "running_environment";
  standard_version: string;
  standard_profile: string;
  mode: Mode;
  /** Whether the six criteria pass and the episode did not fail. */
  passed: boolean;
  summary: {
    passed_count: number;
    total_count: number;
    failed_criteria: string[];
    required_passed_count: number;
    required_total_count: number;
  };
  criteria: Criterion[];
  episode: { status: Status; findings: Finding[]; transcript?: Transcript };
  /** The one cause of every failure, where the address leads to no environment. */
  diagnosis?: Finding;
}

/** `rows` holds the findings: a row for each criterion and the episode, or only one with the diagnosis. */
export interface LiveValidation extends Assessment {
  document: LiveReport;
}

function rowOf(id: string, status: Status, findings: Finding[], seconds = 0, measured: JsonObject = {}): Row {
  return { id, status, blocking: status === "fail", seconds, findings, measured };
}

/** Where a server has moved, as from http to https, its socket has too. */
function afterRedirects(endpoint: Endpoint, { replies: { health } }: Survey): Endpoint {
  const url =
    answered(health) && health.url.endsWith("/health") ? health.url.slice(0, -"/health".length) : endpoint.url;
  return url === endpoint.url ? endpoint : { ...endpoint, url, authorization: undefined };
}

/** A server may repeat the request's headers, and a token need not look like one. */
function withoutToken<T>(value: T, { authorization }: Endpoint): T {
  return reportRedactor([authorization?.split(" ")[1]])(value);
}

/** Checks a running server: the reference's six criteria, and then a short episode over `/ws`. */
export async function validateServer(address: string, options: LiveOptions = {}): Promise<LiveValidation> {
  const located = await locate(address, options);
  const { endpoint, space } = located;
  const surveyed = await withProgress(options, "Asking the server", () => survey(endpoint));
  const diagnosis = diagnose(located, surveyed);
  const started = performance.now();
  const { outcome, transcript } = diagnosis
    ? { outcome: skip("There is no environment to play."), transcript: undefined }
    : await withProgress(options, "Playing an episode", () =>
        playEpisode(afterRedirects(endpoint, surveyed), surveyed),
      );

  const { judged, version, mode } = surveyed;
  const criteria = judged.map(({ criterion }) => criterion);
  const failed = criteria.filter(({ passed }) => !passed).map(({ id }) => id);
  const [passedCount, total] = [criteria.length - failed.length, criteria.length];
  const passed = failed.length === 0 && outcome.status !== "fail";
  const played = transcript?.turns.length ? transcript : undefined;
  const { document, rows } = withoutToken<Pick<LiveValidation, "document" | "rows">>(
    {
      document: {
        target: endpoint.url,
        validation_type: "running_environment",
        standard_version: version,
        standard_profile: `openenv-http/${version.startsWith("1.") ? "1.x" : "unknown"}`,
        mode,
        passed,
        summary: {
          passed_count: passedCount,
          total_count: total,
          failed_criteria: failed,
          required_passed_count: passedCount,
          required_total_count: total,
        },
        criteria,
        episode: { status: outcome.status, findings: outcome.findings, transcript: played },
        diagnosis,
      },
      rows: diagnosis
        ? [rowOf("environment_server", "fail", [diagnosis])]
        : [
            ...judged.map(({ criterion, finding, seconds }) =>
              rowOf(criterion.id, criterion.passed ? "pass" : "fail", [finding], seconds, criterion.actual),
            ),
            rowOf("episode", outcome.status, outcome.findings, (performance.now() - started) / 1000),
          ],
    },
    endpoint,
  );
  const verdict: Verdict = !passed ? "fail" : outcome.status === "pass" ? "pass" : "warn";
  return {
    target: document.target,
    kind: `profile: ${document.standard_profile}`,
    facts: [
      `standard version: ${document.standard_version} · mode: ${mode}`,
      ...(space?.id ? [`This is the app of the Space ${space.id}.`] : []),
    ],
    rows,
    verdict,
    artifacts: new Map(played && [["transcripts/live.json", document.episode.transcript]]),
    document,
  };
}
