import { UsageError } from "../../support/errors.js";
import { showValue } from "../../support/json.js";
import { type Draft, folded, sound } from "./drafts.js";
import { ANSWER_FORMS, type AnswerForm, type DatasetOptions } from "./options.js";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

const letterIn = (answer: string): string | undefined => /^\(?([a-z])\)?\.?$/i.exec(answer)?.[1]?.toUpperCase();
const wholeNumber = (answer: string): number => (/^\d+(?:\.0+)?$/.test(answer) ? Number(answer) : -1);

const READERS: Record<AnswerForm, (draft: Draft) => number> = {
  letter: ({ answer, labels }) =>
    labels.length > 0 ? labels.map(folded).indexOf(folded(answer)) : LETTERS.indexOf(letterIn(answer) ?? "?"),
  text: ({ answer, choices }) =>
    choices.includes(answer) ? choices.indexOf(answer) : choices.map(folded).indexOf(folded(answer)),
  "from-0": ({ answer }) => wholeNumber(answer),
  "from-1": ({ answer }) => wholeNumber(answer) - 1,
};

function optionOf(draft: Draft, form: AnswerForm): number | undefined {
  const index = READERS[form](draft);
  return index >= 0 && index < draft.choices.length ? index : undefined;
}

/** The form that fits the most rows. One that fits nearly as many, and means other options, leaves it open. */
async function formOf(drafts: Draft[], { ask }: DatasetOptions): Promise<AnswerForm> {
  const fits = ANSWER_FORMS.map((form) => ({
    form,
    count: drafts.filter((draft) => optionOf(draft, form) !== undefined).length,
  }));
  const best = fits.reduce((top, one) => (one.count > top.count ? one : top));
  for (const { form, count } of fits) {
    if (count === 0 || count < 0.98 * best.count) continue;
    const disputed = drafts.find((draft) => optionOf(draft, form) !== optionOf(draft, best.form));
    if (!disputed) continue;
    const doubt = `${disputed.place}: the answer ${showValue(disputed.answer)} could be read as ${best.form} or as ${form}.`;
    if (ask) return ask(`${doubt} How do answers name an option?`, ANSWER_FORMS);
    throw new UsageError(doubt, `Say how answers name an option, with --answer-form ${best.form} or ${form}.`);
  }
  return best.form;
}

/** Puts the options into each question, in their order, and makes each answer a letter. Returns how it read them. */
export async function letterChoices(drafts: Draft[], options: DatasetOptions): Promise<AnswerForm> {
  const form = options.answerForm ?? (await formOf(sound(drafts), options));
  for (const draft of sound(drafts)) {
    const { answer, choices } = draft;
    // With no column of options, they are in the question already.
    const index = choices.length > 0 ? optionOf(draft, form) : READERS.letter(draft);
    if (index === undefined || index < 0) draft.fault = `its answer ${showValue(answer)} names none of its options`;
    else if (choices.filter((choice) => choice === choices[index]).length > 1)
      draft.fault = "its right option is there twice";
    else {
      const isLettered = choices.every((choice, at) => new RegExp(`^\\(?${LETTERS[at]}[.):]`).test(choice));
      const lines = choices.map((choice, at) => (isLettered ? choice : `${LETTERS[at]}. ${choice}`));
      draft.question = `${draft.question}\n\n${lines.join("\n")}`.trim();
      draft.answer = LETTERS.charAt(index);
    }
  }
  return form;
}
