/** A step that has been played, as a rubric sees it. */
export interface ScoredStep<State = unknown, Action = unknown, Observation = unknown> {
  readonly state: State;
  readonly action: Action;
  readonly observation: Observation;
  /** The reward that `step` or the tool gave, or 0. */
  readonly reward: number;
  readonly done: boolean;
  readonly signal: AbortSignal;
}

export type PastStep<Step> = Omit<Step, "state" | "signal">;

/** A function that scores a step (true counts as 1), or what a function of the kit returned. */
export type Rubric<Step> = ((step: Step) => number | boolean | Promise<number | boolean>) | BuiltRubric;

export interface BuiltRubric {
  readonly kind: string;
}

export interface TrajectoryOptions {
  /** The score of the steps before the last. Default: 0. */
  intermediateReward?: number;
  /** With a discount from 0 to 1, the last step's `metadata.step_rewards` holds each step's share of the score. */
  gamma?: number;
}

export interface JudgeOptions<Step> {
  prompt(step: Step): string;
  /** The name of a model at `baseUrl`, or your own function that asks one. */
  model: string | ((prompt: string, signal: AbortSignal) => string | Promise<string>);
  /** An OpenAI-style API, up to and including `/v1`. Default: `OPENAI_BASE_URL`. */
  baseUrl?: string;
  /** Default: `OPENAI_API_KEY`. */
  apiKey?: string;
  /** Null sends none. Default: 0, or none once the model has refused that. */
  temperature?: number | null;
  /** The top of the scale, for an answer that is a bare number. Default: 1. */
  outOf?: number;
}

export interface RubricKit<Step> {
  /** Scores its parts in order: 0 at the first that gives 0, otherwise the last one's score. */
  sequential(parts: Record<string, Rubric<Step>>): BuiltRubric;
  /** The part's score if it reaches the threshold (default: 1), otherwise 0. */
  gate(part: Rubric<Step>, threshold?: number): BuiltRubric;
  /** The sum of weight × score. The weights total 1. */
  weightedSum(parts: Record<string, readonly [weight: number, part: Rubric<Step>]>): BuiltRubric;
  /** Scores the whole episode, at its last step. */
  trajectory(
    score: (steps: readonly PastStep<Step>[], last: Step) => number | boolean | Promise<number | boolean>,
    options?: TrajectoryOptions,
  ): BuiltRubric;
  /** Asks a model for a score from 0 to 1. An answer with no readable score is an error. */
  judge(options: JudgeOptions<Step>): BuiltRubric;
}
