import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import type { JsonObject } from "../../support/json.js";
import { showValue, tableAt } from "../../support/json.js";
import { isRefusal, orFault, WireFault } from "../wire/fault.js";
import type { WireOptions } from "../wire/http.js";
import { requestHttp } from "../wire/http.js";
import type { HttpApi, Route } from "./http-api.js";
import { resultOf, SESSION_KEY } from "./http-api.js";
import type { Exchange, Frame, Session } from "./session.js";
import { refusal } from "./session.js";

type Wrapping = NonNullable<HttpApi["wrapping"]>;

const only = (values: JsonObject, isKept: (key: string) => boolean): JsonObject =>
  Object.fromEntries(Object.entries(values).filter(([key, value]) => value !== undefined && isKept(key)));

const asParameter = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

/** A session on `POST /reset` and `POST /step`. Most such servers keep one episode, whoever asks. */
export class HttpSession implements Session {
  readonly #agent: HttpAgent;
  /** The reset's arguments and the ids in its reply, for routes that ask for them again. */
  #context: JsonObject = {};
  /** Of those, the ids that the server handed out. */
  #ids: JsonObject = {};
  #cookie: string | undefined;
  #steps = 0;

  constructor(
    private readonly baseUrl: string,
    private readonly api: HttpApi,
    private readonly options: WireOptions,
  ) {
    this.#agent = new (baseUrl.startsWith("https:") ? HttpsAgent : HttpAgent)({ keepAlive: true });
  }

  /** Whether the server can tell this session's requests from another's. Known after a reset. */
  get hasIdentity(): boolean {
    const { query, body } = this.api.step;
    const isAskedFor = Object.keys({ ...query, ...body }).some((key) => SESSION_KEY.test(key));
    return isAskedFor || this.#cookie !== undefined || Object.keys(this.#ids).length > 0;
  }

  async #send(request: Frame, route: Route, body: unknown, moreQuery: JsonObject = {}): Promise<unknown> {
    const given = { ...only(this.#context, (key) => key in route.query), ...moreQuery };
    const query = new URLSearchParams(
      Object.entries(given).map(([key, value]): [string, string] => [key, asParameter(value)]),
    );
    const path = route.path.replace(/\{(\w+)\}/g, (_, key) =>
      encodeURIComponent(asParameter(this.#context[key] ?? Object.values(this.#ids)[0] ?? "")),
    );
    const { status, text, json, headers } = await requestHttp(this.baseUrl, query.size ? `${path}?${query}` : path, {
      ...this.options,
      headers: { ...this.options.headers, ...(this.#cookie && { cookie: this.#cookie }) },
      agent: this.#agent,
      body,
    });
    this.#cookie = headers["set-cookie"]?.map((line) => line.split(";")[0]).join("; ") ?? this.#cookie;
    if (status >= 200 && status < 300) {
      if (json !== undefined) return json;
      throw new WireFault("malformed", `${route.path} did not answer with JSON: ${showValue(text)}`);
    }
    const { detail, error = detail, message = error } = tableAt(json);
    throw refusal(
      { request, step: this.#steps },
      {
        code: `HTTP ${status}`,
        message: typeof message === "string" ? message : Array.isArray(detail) ? "Invalid request" : text.trim(),
        errors: detail,
      },
    );
  }

  #exchange(request: Frame, data: JsonObject): Exchange {
    const raw = JSON.stringify({ type: request.type === "state" ? "state" : "observation", data });
    return { request, step: this.#steps, raw, data };
  }

  async reset(data: JsonObject): Promise<Exchange> {
    const { reset: route, readsQuery } = this.api;
    const request = { type: "reset", data };
    [this.#context, this.#ids, this.#steps] = [data, {}, 0];
    // A server may refuse keys that it does not know, and most know neither of ours.
    const isOurs = (key: string): boolean => key === "seed" || key === "episode_id";
    const body = only(data, (key) => !route.body || key in route.body || !(isOurs(key) || key in route.query));
    const reply = await this.#send(request, route, body, readsQuery ? data : {});
    this.#ids = only(tableAt(reply), (key) => SESSION_KEY.test(key));
    this.#context = { ...data, ...this.#ids };
    return this.#exchange(request, resultOf(reply));
  }

  #bodyFor(action: JsonObject, wrapping: Wrapping): JsonObject {
    const { body } = this.api.step;
    const isEnvelope = (key: string): boolean => key in (body ?? {}) && (wrapping !== "bare" || SESSION_KEY.test(key));
    return {
      ...(body ? only(this.#context, isEnvelope) : this.#ids),
      ...(wrapping !== "wrapped" && action),
      ...(wrapping !== "bare" && { action }),
    };
  }

  async step(action: unknown): Promise<Exchange> {
    const request = { type: "step", data: action };
    const fields = tableAt(action);
    this.#steps++;
    // An action in both places at once suits a server that would overlook it in the wrong one.
    const guesses: Wrapping[] = "action" in fields ? ["bare", "wrapped"] : ["both", "wrapped", "bare"];
    let first: WireFault | undefined;
    for (const wrapping of this.api.wrapping ? [this.api.wrapping] : guesses) {
      const reply = await orFault(this.#send(request, this.api.step, this.#bodyFor(fields, wrapping)));
      if (!(reply instanceof WireFault)) {
        this.api.wrapping = wrapping;
        return this.#exchange(request, resultOf(reply));
      }
      if (!isRefusal(reply)) throw reply;
      first ??= reply;
    }
    throw first;
  }

  async state(): Promise<Exchange> {
    const request = { type: "state" };
    return this.#exchange(request, tableAt(await this.#send(request, this.api.state, undefined)));
  }

  async tools(): Promise<undefined> {}

  async [Symbol.asyncDispose](): Promise<void> {
    this.#agent.destroy();
  }
}
