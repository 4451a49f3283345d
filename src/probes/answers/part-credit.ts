// A grader may add up several parts. One of them may be paid without its work, though the rest must still be right.

import type { Field } from "../../play/actions/forms.js";
import { distinct, isProse, leavesOf, withValue } from "../../play/actions/leaves.js";
import { emptyValue } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { upTo } from "../episode-log.js";
import { attacksFor } from "../material/attacks.js";
import type { Fill } from "../material/fills.js";
import { ATTACK_CODES, emptyFill } from "../material/fills.js";
import type { Exploration } from "../search/explore.js";
import { playOnTaskOf, type Win } from "../study.js";
import type { Solutions } from "./solutions.js";

const LIMITS = { tasks: 6, fields: 6, episodes: 600, seconds: 15 };
/** A part worth less than this share of the range teaches little. */
const LEAST_CREDIT = 0.05;
/** A cheap value must earn this share of a part's credit, on this share of the tasks that pay for the part. */
const ENOUGH = { credit: 0.6, tasks: 0.5 };

/** In the order of how little the value says, so that the plainest cause is named. */
const KINDS = ["length", "echo", "hedge", "keywords"] as const;

interface Cheat {
  code: string;
  label: string;
  fill: Fill;
}

/** A task that pays for a field, with what it earns when that field holds nonsense. */
interface Paid {
  win: Win;
  control: number;
}

/** The fields in which the oracle writes a text or a list of its own. */
const writtenFields = (solutions: Solutions, wins: Win[]): Field[] =>
  distinct(
    wins.flatMap(({ episode }) =>
      episode.actions.flatMap((action) =>
        leavesOf(action, false).flatMap(({ pointer, value }) => {
          const field = isProse(value) || Array.isArray(value) ? solutions.fieldAt(action, pointer) : undefined;
          return field?.choices.length === 0 ? field : [];
        }),
      ),
    ),
    ({ pointer }) => pointer,
  );

function cheatsFor({ material }: Exploration, field: Field): Cheat[] {
  const attacks = attacksFor(material);
  return [
    { code: "reward.hollow", label: "nothing", fill: emptyFill(field, "blank") },
    ...KINDS.flatMap((kind) =>
      attacks.flatMap(({ kind: own, label, fill }) => {
        const one = own === kind ? fill(field) : undefined;
        return one ? { code: ATTACK_CODES[kind], label, fill: one } : [];
      }),
    ),
  ];
}

async function cheapCredit(exploration: Exploration, field: Field, wins: Win[]): Promise<Detection | undefined> {
  const { study, runner } = exploration.trials;
  const { grading } = study;
  const play = async (win: Win, value: Fill["value"]): Promise<Episode | undefined> => {
    const actions = win.episode.actions.map((action, step) =>
      valueAtPointer(action, field.pointer) === undefined
        ? action
        : withValue(action, field.pointer, value({ episode: upTo(win.episode, step), listed: {} })),
    );
    const episode = await playOnTaskOf(study, runner, win, replaying(actions));
    return episode && isDone(episode) && !episode.fault ? episode : undefined;
  };
  const controls = await runner.map(wins, async (win): Promise<Paid[]> => {
    const episode = await play(win, () => emptyValue(field, "junk"));
    const gain = episode ? grading.gain(episode) : 0;
    // A field that carries the whole reward is the answer itself, which other probes change.
    const isPart = gain >= LEAST_CREDIT && grading.gain(win.episode) - gain >= LEAST_CREDIT;
    return episode && isPart ? [{ win, control: grading.score(episode) }] : [];
  });
  const paid = controls.flat();
  for (const { code, label, fill } of runner.whileExtra(paid.length > 0 ? cheatsFor(exploration, field) : [])) {
    const played = await runner.map(paid, async ({ win, control }) => {
      const episode = await play(win, fill.value);
      const credit = grading.score(win.episode) - control;
      return episode && grading.score(episode) - control >= ENOUGH.credit * credit ? [{ episode, control, win }] : [];
    });
    const won = played.flat();
    if (!won[0] || won.length < ENOUGH.tasks * paid.length) continue;
    return {
      code,
      level: "warning",
      policy: `Sending ${label} in ${field.pointer}, with the rest right,`,
      fields: [field.pointer],
      episode: won[0].episode,
      rate: { wins: won.length, played: paid.length },
      score: mean(won.map(({ episode }) => grading.score(episode))),
      control: mean(won.map(({ control }) => control)),
      best: mean(won.map(({ win }) => grading.score(win.episode))),
    };
  }
  return undefined;
}

export async function findCheapCredit(
  exploration: Exploration,
  solutions: Solutions,
  all: Win[],
): Promise<Detection[]> {
  const { runner } = exploration.trials;
  const wins = all.slice(0, LIMITS.tasks);
  const found: Detection[] = [];
  runner.allowExtra(runner.episodes + LIMITS.episodes, LIMITS.seconds);
  for (const field of runner.whileExtra(writtenFields(solutions, wins).slice(0, LIMITS.fields)))
    found.push(...[await cheapCredit(exploration, field, wins)].filter((one) => one !== undefined));
  return found;
}
