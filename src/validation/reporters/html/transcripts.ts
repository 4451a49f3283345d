import type { Finding } from "../../../support/finding.js";
import { isObject, showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import type { Transcript } from "../../report.js";
import { type Markup, markup } from "../markup.js";
import { type ImageBudget, valueView } from "./values.js";

/** Of a longer episode, the start and the end are shown. */
const SHOWN_TURNS = { first: 150, last: 50 };
const MAX_OPEN_TURNS = 4;

const isTranscript = (content: unknown): content is Transcript =>
  isObject(content) && Array.isArray(content.turns) && content.turns.every(isObject);

const outcomeOf = ({ reward, done }: Transcript["turns"][number]): string =>
  `reward ${showValue(reward, 40)}${done === true ? " · done" : ""}`;

/** The episodes of one target. Each is shown once: under the first finding that names it, or else at the end. */
export class Transcripts {
  private readonly unplaced = new Map<string, Transcript>();
  private readonly anchors = new Map<string, string>();

  constructor(
    artifacts: ReadonlyMap<string, unknown>,
    anchorPrefix: string,
    private readonly images: ImageBudget,
  ) {
    for (const [name, content] of artifacts) {
      if (!name.startsWith("transcripts/") || !isTranscript(content)) continue;
      this.unplaced.set(name, content);
      this.anchors.set(name, `${anchorPrefix}-episode-${this.anchors.size + 1}`);
    }
  }

  private turn(turn: Transcript["turns"][number], index: number): Markup {
    const part = (label: string, value: unknown): Markup | false =>
      value !== undefined && markup`<div class="${label}"><h5>${label}</h5>${valueView(value, this.images)}</div>`;
    return markup`<div class="turn"><h4>${index === 0 ? "Reset" : `Step ${index}`} <span class="muted">${outcomeOf(turn)}</span></h4>
${part("action", turn.action)}${part("observation", turn.observation)}</div>`;
  }

  private episode(name: string, { player, seed, turns }: Transcript, isOpen: boolean): Markup {
    this.unplaced.delete(name);
    const hidden = Math.max(turns.length - SHOWN_TURNS.first - SHOWN_TURNS.last, 0);
    const shown = turns.map((turn, index) => {
      if (index < SHOWN_TURNS.first || index >= SHOWN_TURNS.first + hidden) return this.turn(turn, index);
      return (
        index === SHOWN_TURNS.first &&
        markup`<p class="muted">${plural(hidden, "more step")} in the artifact ${name}</p>`
      );
    });
    const last = turns.at(-1);
    const gist = [
      seed !== undefined && `seed ${seed}`,
      plural(Math.max(turns.length - 1, 0), "step"),
      last && `last ${outcomeOf(last)}`,
    ];
    // A link to what is inside a closed <details> opens it.
    return markup`<details class="episode"${isOpen && " open"}><summary><b>${player}</b>
<span class="muted">${gist.filter(Boolean).join(" · ")}</span></summary>
<div class="turns" id="${this.anchors.get(name)}">${shown}</div></details>`;
  }

  /** A link to the finding's episode, and the episode itself unless an earlier finding has it. */
  of({ data }: Finding, isFault: boolean): Markup | undefined {
    const name = String(data?.transcript);
    if (!this.anchors.has(name)) return undefined;
    const transcript = this.unplaced.get(name);
    const episode = transcript && this.episode(name, transcript, isFault && transcript.turns.length <= MAX_OPEN_TURNS);
    return markup`<p>Episode: <a href="#${this.anchors.get(name)}">${name}</a></p>${episode}`;
  }

  rest(): Markup[] {
    return [...this.unplaced].map(([name, transcript]) => this.episode(name, transcript, false));
  }
}
