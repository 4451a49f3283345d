/** What it takes to run a Harbor task, beyond its manifest. */
export interface HarborTask {
  /** Every time limit that the task declares. */
  timeLimits: { name: string; seconds: number; at: import("../../support/finding.js").Place }[];
}
