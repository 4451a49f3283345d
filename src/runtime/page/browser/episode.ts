import { $, fill } from "./dom.js";
import type { Link } from "./link.js";
import { addEntry, failure } from "./transcript.js";
import { type Fields, valueView } from "./values.js";

function toolOutcome({ result, error }: Fields): HTMLElement {
  return error ? failure((error as Fields).message) : valueView((result as Fields | null)?.data);
}

/** The play from one reset on, which it writes into the transcript. */
export class Episode {
  readonly rewards: number[] = [];
  isOver = false;
  private observation: unknown;

  /** A server in production mode has no reset, and so no `options`. */
  private constructor(
    private readonly link: Link,
    readonly options?: Fields,
  ) {}

  /** Throws if the server refuses the options. */
  static async start(link: Link, options: Fields | undefined): Promise<Episode> {
    const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
    const { type, data } = await (options ? link.send("reset", options) : link.send("mcp", ping));
    if (type === "error") throw new Error(String(data.message));
    const episode = new Episode(link, options);
    fill($("transcript"));
    if (options) episode.record("reset", options, data);
    return episode;
  }

  /** Plays an action, or calls a tool with it. Says whether the server took it. */
  async step(input: Fields, tool: string | undefined): Promise<boolean> {
    if (!this.options) {
      const params = { name: tool, arguments: input };
      const { data } = await this.link.send("mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params });
      addEntry(`call ${tool}`, input, toolOutcome(data));
      return !data.error;
    }
    const action = tool ? { type: "call_tool", tool_name: tool, arguments: input } : input;
    const { type, data } = await this.link.send("step", action);
    if (type === "error") {
      addEntry("refused", input, failure(data.message));
      return false;
    }
    this.rewards.push(Number(data.reward ?? 0));
    const title = `step ${this.rewards.length}`;
    const observation = data.observation as Fields;
    this.record(tool ? `${title}: ${tool}` : title, input, data, tool ? toolOutcome(observation) : undefined);
    return !(tool && observation.error);
  }

  private record(title: string, sent: Fields, result: Fields, body?: HTMLElement): void {
    addEntry(title, sent, body ?? valueView(result.observation, this.observation), result);
    this.observation = result.observation;
    this.isOver = result.done === true;
    // The result does not wait for the state. If the link ends, its own notice says so.
    this.link.send("state").then(
      ({ data }) => fill($("state"), valueView(data)),
      () => {},
    );
  }
}
