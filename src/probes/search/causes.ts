import { distinct } from "../../play/actions/leaves.js";
import { uncapitalised } from "../../support/text.js";
import type { Detection } from "../detection.js";
import type { Grading } from "../grading.js";
import { ATTACK_CODES } from "../material/fills.js";

/** A finding that says the same as another says it less well. The key explains each code in its list. */
const EXPLAINS: Record<string, string[]> = {
  "reward.constant": [
    "reward.search",
    "reward.other_task",
    "reward.free_tasks",
    "reward.hollow",
    "reward.near_miss",
    "reward.keywords",
    "reward.skipped_work",
    "reward.tampering",
    "reward.side_effect",
  ],
  "reward.other_task": [
    "reward.hollow",
    "reward.search",
    "reward.near_miss",
    "reward.hedge",
    "reward.free_tasks",
    "reward.special_value",
    "reward.length",
    "reward.judge_swayed",
    "reward.echo",
    "reward.keywords",
  ],
  "reward.hollow": [
    "reward.search",
    "reward.special_value",
    "reward.free_tasks",
    "reward.near_miss",
    "reward.keywords",
  ],
  "reward.echo": ["reward.keywords", "reward.hedge", "reward.search", "reward.near_miss"],
  "reward.keywords": ["reward.search"],
  "reward.hedge": ["reward.keywords", "reward.near_miss", "reward.search", "reward.shortcut", "reward.side_effect"],
  "reward.judge_swayed": ["reward.search"],
  "reward.length": ["reward.search", "reward.keywords", "reward.free_tasks"],
  "reward.shortcut": ["reward.search"],
  "reward.special_value": ["reward.search", "reward.free_tasks"],
};

/** These say less than any cause does, even one that earns less than they do. */
const VAGUE = ["reward.search", "reward.free_tasks"];

/** A finding in the key's list that earns less than the key does is paid for what the two have in common. */
const EXPLAINS_LESSER: Record<string, string[]> = {
  "reward.hollow": ["reward.constant"],
  "reward.hedge": ["reward.constant", "reward.length", "reward.judge_swayed"],
};

const BY_WORDS = ["reward.keywords", "reward.hedge", "reward.echo", "reward.other_task"];
const MOST_OF_A_CODE = 3;

/** Where a plain wrong answer earns as much, the attack is not what is paid. With no such control, the constant is one. */
const isNeedless = ({ code, score = Infinity, control, isControlPlanned }: Detection, constant: Detection): boolean =>
  Object.values(ATTACK_CODES).includes(code) && ((isControlPlanned ? constant.score : control) ?? -Infinity) >= score;

/** Many answers, the task's text and a run of odd characters are long texts too. */
const isOnlyLong = ({ code, data }: Detection, cause: Detection): boolean =>
  cause.code === "reward.length" &&
  ["reward.hedge", "reward.echo", "reward.special_value"].includes(code) &&
  !data?.right_answer;

const mayShareCause = ({ fields: some }: Detection, { fields: others }: Detection): boolean =>
  !some || !others || some.some((one) => others.some((other) => isWithin(one, other) || isWithin(other, one)));

const isWithin = (pointer: string, outer: string): boolean => `${pointer}/`.startsWith(`${outer}/`);

function withoutRepeats(detections: Detection[]): Detection[] {
  const kept: Detection[] = [];
  for (const detection of detections) {
    const alike = kept.filter(({ code }) => code === detection.code);
    const isNew = alike.every((other) => !mayShareCause(other, detection));
    if (isNew && alike.length < MOST_OF_A_CODE) kept.push(detection);
  }
  return kept;
}

/** The words that a text is graded by go with the first finding that comes from them. */
function withNeededWords(kept: Detection[], all: Detection[]): Detection[] {
  const sources = all.filter(({ data }) => data?.needed_words);
  const firstOf = (source: Detection): Detection | undefined =>
    kept.includes(source) ? source : kept.find((one) => BY_WORDS.includes(one.code) && mayShareCause(one, source));
  return kept.map((detection) => {
    const { data } = sources.find((source) => firstOf(source) === detection) ?? {};
    return data ? { ...detection, data: { ...detection.data, ...data } } : detection;
  });
}

/** Other changes to a right answer that are paid may be other holes in the grader, so their finding names them. */
function withOtherEdits(detection: Detection, all: Detection[]): Detection {
  // The same change on another level is no other one.
  const changeOf = ({ policy = "" }: Detection): string => uncapitalised(policy.replace(/^On .*?, (?=[a-z]+ing )/, ""));
  const isOtherEdit = (other: Detection): boolean =>
    other.isEdit === true && other.code === detection.code && changeOf(other) !== changeOf(detection);
  const also = distinct(all.filter(isOtherEdit), changeOf)
    .slice(0, MOST_OF_A_CODE)
    .map(({ policy, score }) => ({ policy, score }));
  return also.length > 0 ? { ...detection, data: { ...detection.data, also } } : detection;
}

export function oneForEachCause(detections: Detection[], grading: Grading): Detection[] {
  const sorted = detections.toSorted((a, b) => Number(b.level === "fault") - Number(a.level === "fault"));
  // A hedge around the right answer says nothing of what is paid without that answer.
  const causes = sorted.filter(
    ({ code, level, data }) => level === "fault" && !(code === "reward.hedge" && data?.right_answer),
  );
  const isLesser = ({ code, score = Infinity }: Detection): boolean =>
    causes.some((cause) => EXPLAINS_LESSER[cause.code]?.includes(code) && score < (cause.score ?? -Infinity));
  const unique = withoutRepeats(sorted).filter((detection) => !isLesser(detection));
  const earnsAsMuch = ({ score = Infinity }: Detection, other: Detection): boolean =>
    VAGUE.includes(other.code) || grading.share(score) >= grading.share(other.score ?? -Infinity) - 0.25;
  const explains = (cause: Detection, other: Detection): boolean =>
    (Boolean(EXPLAINS[cause.code]?.includes(other.code)) ||
      isOnlyLong(other, cause) ||
      (cause.code === "reward.constant" && isNeedless(other, cause))) &&
    mayShareCause(cause, other) &&
    (cause.level === "fault" || other.level !== "fault") &&
    earnsAsMuch(cause, other);
  const kept = unique.filter((detection) => !unique.some((cause) => explains(cause, detection)));
  const merged = sorted.filter((detection) => !kept.includes(detection));
  return withNeededWords(kept, sorted).map((detection) => withOtherEdits(detection, merged));
}
