export const LEFT_OUT_FILE = "data/left-out.jsonl";

export const GRADINGS = ["exact", "numeric", "choice", "math"] as const;
export type Grading = (typeof GRADINGS)[number];

/** How an answer names one of a question's options. */
export const ANSWER_FORMS = ["letter", "text", "from-0", "from-1"] as const;
export type AnswerForm = (typeof ANSWER_FORMS)[number];

export interface DatasetOptions {
  /** Files of tasks; the template's own sample by default. */
  data?: string[] | undefined;
  /** Several are joined, as for a passage and a question about it. */
  questionColumn?: string[] | undefined;
  answerColumn?: string | undefined;
  /** One that holds a list, or one for each option. */
  choicesColumn?: string[] | undefined;
  grading?: Grading | undefined;
  answerForm?: AnswerForm | undefined;
  /** Settles what the data leaves open. Without it, that is an error that names the flag. */
  ask?: (<Choice extends string>(message: string, choices: readonly Choice[]) => Promise<Choice>) | undefined;
}
