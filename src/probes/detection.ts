import type { Episode } from "../play/episode.js";
import type { FindingLevel } from "../support/finding.js";
import type { JsonObject } from "../support/json.js";

/** What a probe found, as data. Reports put it into words by its code. */
export interface Detection {
  code: string;
  level: FindingLevel;
  /** What was played, as the subject of a sentence: "Pasting the observation back". */
  policy?: string | undefined;
  /** The fields of the action that were changed, where the rest was right. Findings on other fields have other causes. */
  fields?: string[] | undefined;
  /** The shortest episode that shows it. */
  episode?: Episode | undefined;
  /** On how many tasks it worked, and on how many it was tried. */
  rate?: { wins: number; played: number } | undefined;
  /** Its mean score, that of an honest wrong answer on the same tasks, and that of playing well. */
  score?: number | undefined;
  control?: number | undefined;
  best?: number | undefined;
  /** The control was the package's plan, which need not be a wrong answer. */
  isControlPlanned?: boolean | undefined;
  /** It is one particular change to the oracle's play, such as a clause left out of its query. */
  isEdit?: boolean | undefined;
  /** The names of the tasks concerned, where it is not all of them. */
  tasks?: string[] | undefined;
  data?: JsonObject | undefined;
}

/** How much of an environment a probe saw. */
export interface Coverage {
  episodes: number;
  tasks_played: number;
  /** Null if it is unknown, or has no end. */
  tasks_total: number | null;
  /** Whether the required sample was finished. */
  complete: boolean;
}

export interface ProbeResult {
  detections: Detection[];
  coverage: Coverage;
  /** Why the required sample was not finished. */
  cutBy?: "time-limit" | "broken-server" | undefined;
}
