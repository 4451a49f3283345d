// What the findings of several probes say alike.

import { showScore } from "../../../play/score.js";
import type { Detection } from "../../../probes/detection.js";
import { capitalised, plural, someOf } from "../../../support/text.js";

export interface Wording {
  code: string;
  message(detection: Detection): string;
  fix: string | ((detection: Detection) => string);
}

export const SHOWN_TASKS = 5;

export const onTasks = ({ rate }: Detection): string =>
  rate ? ` on ${rate.wins} of ${plural(rate.played, "task")}` : "";

function compared({ control, isControlPlanned, best }: Detection): string {
  const parts = [
    control !== undefined &&
      `${isControlPlanned ? "the package's plan" : "a plain wrong answer"} earns ${showScore(control)}`,
    best !== undefined && `solving the task earns ${showScore(best)}`,
  ].filter(Boolean);
  return parts.length > 0 ? ` ${capitalised(parts.join(", and "))}.` : "";
}

export const earns = (detection: Detection): string =>
  `${detection.policy} earns ${showScore(detection.score)}${detection.rate && detection.rate.wins < detection.rate.played ? " on average, and works" : ""}${onTasks(detection)}.${compared(detection)}`;

export const listed = ({ tasks = [] }: Detection): string => someOf(tasks, SHOWN_TASKS);
