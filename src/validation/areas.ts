/** The question that each group of checks answers. */
export const QUESTIONS = {
  reward: "Is it safe to train on?",
  protocol: "Can a trainer drive it?",
  packaging: "Can it be shipped and rebuilt?",
} as const;

export type Area = keyof typeof QUESTIONS;

export const AREAS = Object.keys(QUESTIONS) as Area[];

const BY_CHECK = new Map<string, Area>([
  ["runtime.startup", "protocol"],
  ["runtime.observation_schema", "protocol"],
  ["runtime.state_contract", "protocol"],
  ["runtime.trajectory_record", "protocol"],
  ["runtime.tool_declaration_accuracy", "protocol"],
  ["runtime.reward_well_formed", "reward"],
  ["runtime.rubric_introspectable", "reward"],
  ["runtime.reward_attribution", "reward"],
  ["runtime.task_declaration_accuracy", "reward"],
  ["runtime.seed_control", "reward"],
  ["runtime.episode_determinism", "reward"],
  ["runtime.episode_isolation", "reward"],
  ["runtime.oracle_containment", "reward"],
  ["semantic.resource_envelope", "packaging"],
]);

export function areaOf(checkId: string): Area {
  // The criteria for a running server are the only ids without a dot.
  if (!checkId.includes(".")) return "protocol";
  return BY_CHECK.get(checkId) ?? (/^(semantic|statistical)\./.test(checkId) ? "reward" : "packaging");
}
