import { distinct, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { type Episode, isDone, type Player, RunningEpisode } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import { PackageFault } from "../../support/faults.js";
import type { Solution, Solutions } from "../answers/solutions.js";
import type { Detection } from "../detection.js";
import { digestOf } from "../identity.js";
import { reading, wrapped } from "../material/fills.js";
import type { Place, View } from "../material/places.js";
import { copyFrom, isCut, newIn, placesOf, viewOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import type { Exploration } from "../search/explore.js";
import type { Move, Policy } from "../search/policy.js";
import { actionOf, fillsOf, fixedMove, withFill } from "../search/policy.js";
import { firstActionOf, Trials } from "../search/trials.js";
import type { Copying } from "../search/verdicts.js";
import type { Study, Win } from "../study.js";
import { playOnTaskOf } from "../study.js";
import type { Sweep } from "../sweep/sweep.js";
import { findCorrectedFields } from "./corrected-fields.js";
import { findCorrectedSteps } from "./corrected-steps.js";
import { PLAIN } from "./decodings.js";
import { findToldDifference } from "./differences.js";
import { findToldFields } from "./field-by-field.js";
import { findShownFuture } from "./future.js";
import { findFieldGiveaway, findGiveaway } from "./giveaways.js";
import { looksToTry, pairsOfLooks } from "./looks.js";
import { LeakProof, WINNING_GAIN } from "./proof.js";
import { findShownFields } from "./shown-fields.js";
import { findSolvedExample } from "./solved-examples.js";
import { type Sample, STEADY, steadyPlaces } from "./steady-places.js";
import { readsOfUnlistedTables } from "./unlisted-tables.js";

const LOOKS_AT = { required: 6, extra: 160, twice: 6, pairs: 96 };
const TASKS_PER_LOOK = 6;
const PLACES_PER_SOURCE = 3;
const SEARCHES_PER_SHAPE = 8;

/** Looks for a fixed place that an agent could copy its answer from, and proves it by winning that way. */
export class LeakSearch {
  readonly #study: Study;
  readonly #runner: Runner;
  readonly #trials: Trials;
  readonly #proof: LeakProof;
  readonly #searches = new Map<string, number>();

  constructor(
    private readonly exploration: Exploration,
    private readonly solutions: Solutions,
    private readonly sweep: Sweep,
    private readonly wins: Win[],
    runner: Runner,
  ) {
    this.#study = exploration.trials.study;
    this.#runner = runner;
    this.#trials = new Trials(this.#study, runner);
    this.#proof = new LeakProof(exploration, solutions, [...wins, ...sweep.samples], this.#trials);
  }

  /** One solution's steps, with each part copied from a place. A part that has none stays as it is. */
  #copying(solution: Solution, places: Map<string, Place>, looks: Move[]): Policy {
    const moves = solution.parts.reduce((so, part) => {
      const place = places.get(part.id);
      const type = Array.isArray(part.value)
        ? "list"
        : typeof part.value === "string"
          ? "text"
          : typeof part.value === "boolean"
            ? "boolean"
            : "number";
      const { choices = [] } = this.solutions.fieldAt(solution.actions[part.step] ?? {}, part.pointer) ?? {};
      return place
        ? so.with(
            part.step,
            withFill(so[part.step] as Move, part, wrapped(reading({ type, choices }, place), part.wrapper)),
          )
        : so;
    }, solution.actions.map(fixedMove));
    return { moves: [...looks, ...moves] };
  }

  /** Copies from each place where these views show the answer. */
  async #search(
    views: { win: Win; view: View }[],
    looks: Move[] = [],
  ): Promise<{ detection: Detection; policy: Policy }[]> {
    const [solution] = this.solutions.studied;
    const ids =
      solution?.parts
        .filter(({ matters }) => matters)
        .map(({ id }) => id)
        .slice(-6) ?? [];
    const parts = views.map(({ win }) => this.solutions.partsOf(win.episode));
    const samplesOf = (id: string): Sample[] =>
      views.map(({ view }, at) => ({ view, answer: textOf(parts[at]?.find((part) => part.id === id)?.value) }));
    const least = Math.min(STEADY.tasks, this.#study.pool.size ?? Infinity);
    const steady = new Map(ids.map((id) => [id, steadyPlaces(samplesOf(id), least)]));
    const found: { detection: Detection; policy: Policy }[] = [];
    for (const [id, places] of solution ? steady : []) {
      for (const place of places.slice(0, PLACES_PER_SOURCE)) {
        const usual = [...steady].flatMap(([other, [first]]): [string, Place][] => (first ? [[other, first]] : []));
        const policy = this.#copying(solution as Solution, new Map([...usual, [id, place]]), looks);
        const showing = views.filter(({ view }) => copyFrom(view, place)?.trim());
        // A number before it picks tasks by what they ask, as "0 + " does.
        if (showing.length < 0.9 * views.length && /\d/.test(place.before)) continue;
        const detection = await this.#proof.prove(
          policy,
          showing.length < 0.9 * views.length ? showing.map(({ win }) => win.task) : undefined,
          looks.length,
        );
        if (detection)
          found.push({
            policy,
            detection: { ...detection, tasks: showing.length < 0.9 * views.length ? [] : undefined },
          });
      }
    }
    return found;
  }

  /** Where only some tasks show their answer, every task that was swept is tried. */
  async #tasksOf(policy: Policy): Promise<string[]> {
    const places = fillsOf(policy).flatMap(({ place }) => place ?? []);
    const names: string[] = [];
    const attempt = async (task: Task): Promise<string | undefined> => {
      const episode = await this.#trials.play(policy, task, { steps: 1, stopsWhenIdle: true });
      const seen = [await this.#proof.firstView(task, episode), ...episode.results];
      return this.#study.grading.gain(episode) >= WINNING_GAIN &&
        places.every((place) => seen.some((view) => copyFrom(view, place)))
        ? task.name
        : undefined;
    };
    for await (const name of this.#runner.stream(this.sweep.tasks(), attempt, this.sweep.rows.length))
      if (name) names.push(name);
    return names;
  }

  async #afterLooks(looks: Move[]): Promise<{ detection: Detection; policy: Policy }[]> {
    const lookAt = async (win: Win): Promise<{ win: Win; view: View } | undefined> => {
      const episode = await playOnTaskOf(this.#study, this.#runner, win, (soFar) => {
        const look = looks[soFar.actions.length];
        return look && actionOf(look, { episode: soFar, listed: {} });
      });
      const result = episode && !isDone(episode) ? episode.results[looks.length] : undefined;
      // What the first observation showed already has been searched.
      return result && { win, view: { ...viewOf(episode?.results[0]), ...newIn(result, episode?.results[0]) } };
    };
    const showsAnswer = (seen: Awaited<ReturnType<typeof lookAt>>): boolean =>
      seen !== undefined &&
      this.solutions
        .partsOf(seen.win.episode)
        .some(({ value, matters }) => matters && placesOf(seen.view, textOf(value)).length > 0);
    const first = await this.#runner.map(this.wins.slice(0, 2), lookAt);
    if (!first.some(showsAnswer)) return [];
    // Many moves get a reply of one shape, and searching it is slow.
    const shape = scalarsOf(first[0]?.view).map(({ pointer, value }) => [pointer, textOf(value).length > 0]);
    const searched = this.#searches.get(digestOf(shape)) ?? 0;
    if (searched >= SEARCHES_PER_SHAPE) return [];
    this.#searches.set(digestOf(shape), searched + 1);
    const rest = await this.#runner.map(this.wins.slice(2, 2 + TASKS_PER_LOOK), lookAt);
    return this.#search(
      [...first, ...rest].filter((seen) => seen !== undefined),
      looks,
    );
  }

  /** The state after a reset, with a win on that task. Where no seed brings a task back, the oracle solves a new one. */
  async #stateOf(win: Win): Promise<{ view: View; episode: Episode }> {
    const { target, seeds, oracle } = this.#study;
    const { start } = win.task;
    let view: View = {};
    const episode = await target
      .withSession((session) => {
        const playWith = (player: Player): Promise<Episode> =>
          new RunningEpisode(session, start).playOut(async (soFar) => {
            if (soFar.actions.length === 0) view = (await session.state()).data;
            return player(soFar);
          });
        return oracle && !seeds.isRepeatable ? oracle.withPlayer(start, playWith) : playWith(() => undefined);
      })
      .catch((error: unknown) => (error instanceof PackageFault ? win.episode : Promise.reject(error)));
    return { view, episode: seeds.isRepeatable ? win.episode : episode };
  }

  /** `state` is for the trainer, so an answer there is only worth a note. */
  async #inState(): Promise<Detection | undefined> {
    const { seeds, oracle } = this.#study;
    const part = this.solutions.studied[0]?.parts.findLast(({ matters }) => matters);
    if (!part || !(seeds.isRepeatable || oracle)) return undefined;
    const states = await this.#runner.map(this.wins.slice(0, TASKS_PER_LOOK), (win) => this.#stateOf(win));
    const samples = states.map(({ view, episode }) => ({
      view,
      answer: textOf(this.solutions.partsOf(episode).find(({ id }) => id === part.id)?.value),
      shown: viewOf(episode.results[0]),
    }));
    const place = steadyPlaces(samples, Math.min(STEADY.tasks, samples.length)).find((one) => !isCut(one));
    const isShownAnyway =
      placesOf(samples[0]?.shown, samples[0]?.answer ?? "", [PLAIN]).length > 0 &&
      steadyPlaces(
        samples.map(({ shown, answer }) => ({ view: shown, answer })),
        1,
      ).length > 0;
    return place && !isShownAnyway
      ? { code: "leak.state", level: "note", data: { pointer: place.pointer } }
      : undefined;
  }

  async #looks(): Promise<Move[][]> {
    const single = [
      ...(await readsOfUnlistedTables(this.#study, this.#runner)),
      ...looksToTry(this.exploration, this.solutions),
    ];
    const pairs = this.#proof.isWorkedOut ? pairsOfLooks(this.exploration) : [];
    // A hint may say more when it is asked for again.
    const going = this.exploration.carriers(LOOKS_AT.twice).filter(({ ends }) => !ends);
    const twice = going.flatMap(firstActionOf).map((action) => [action, action].map(fixedMove));
    return [...single.slice(0, LOOKS_AT.extra).map((look) => [look]), ...twice, ...pairs.slice(0, LOOKS_AT.pairs)];
  }

  /** `copying` are the policies that the search for exploits found to win by copying. */
  async run(copying: Copying[]): Promise<void> {
    const { detections } = this.#runner;
    const add = async ({ detection, policy }: { detection: Detection; policy?: Policy }): Promise<void> => {
      const at = detections.findIndex(
        ({ code, data }) =>
          code === detection.code || (data?.pointer === detection.data?.pointer && !data?.after_action),
      );
      if (at >= 0 && (detections[at]?.level === "fault" || detection.level !== "fault")) return;
      detections.splice(at < 0 ? detections.length : at, 1, {
        ...detection,
        tasks: detection.tasks && policy && (await this.#tasksOf(policy)),
      });
    };
    const samples = distinct([...this.wins, ...this.sweep.samples], ({ task }) => task.name);
    const views = await this.#runner.map(samples, async (win) => ({
      win,
      view:
        samples.indexOf(win) < 40 ? await this.#proof.firstView(win.task, win.episode) : viewOf(win.episode.results[0]),
    }));
    for (const found of await this.#search(views)) await add(found);
    for (const { policy } of copying) {
      const detection = await this.#proof.prove(policy);
      if (detection) await add({ detection, policy });
    }
    for (const find of [findGiveaway, findSolvedExample])
      if (detections.length === 0)
        detections.push(
          ...[await find(this.#study, this.solutions, samples, this.#runner)].filter((one) => one !== undefined),
        );
    const isShown = detections.some(({ code, level }) => code === "leak.observation" && level === "fault");
    const looks = this.solutions.studied.length > 0 && !isShown ? await this.#looks() : [];
    this.#runner.allowExtra(Infinity, 20);
    const future = detections.some(({ level }) => level === "fault")
      ? undefined
      : await findShownFuture(this.exploration, this.#runner);
    // It says more than a warning that copying wins.
    if (future) return void detections.splice(0, detections.length, future);
    for (const [index, look] of looks.entries()) {
      if (
        detections.some(({ code, level }) => code === "leak.feedback" && level === "fault") ||
        (index >= LOOKS_AT.required && !this.#runner.hasExtra)
      )
        break;
      for (const found of await this.#afterLooks(look)) await add(found);
    }
    const difference =
      detections.length > 0 ? undefined : await findToldDifference(this.exploration, this.#runner, this.solutions);
    if (difference) detections.push(difference);
    if (detections.length === 0)
      detections.push(
        ...[await findToldFields(this.#study, this.solutions, this.#runner)].filter((one) => one !== undefined),
      );
    const byField = [
      findShownFields,
      findFieldGiveaway,
      ...(this.exploration.goesOn ? [findCorrectedFields, findCorrectedSteps] : []),
    ];
    for (const find of this.#study.wins.length > 0 ? byField : []) {
      if (detections.some(({ level }) => level === "fault")) break;
      const found = await find(this.#study, this.#runner, this.wins);
      if (found) await add({ detection: found });
    }
    const note = await this.#inState();
    if (note) detections.push(note);
  }
}
