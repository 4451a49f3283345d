import { randomUUID } from "node:crypto";
import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import type { JsonObject } from "../../support/json.js";
import { isObject, showValue, tableAt } from "../../support/json.js";
import { isRefusal, orFault, WireFault } from "../wire/fault.js";
import type { WireOptions } from "../wire/http.js";
import { requestHttp } from "../wire/http.js";
import type { HttpApi, Route } from "./http-api.js";
import { inputsOf, SESSION_KEY } from "./http-api.js";
import { errorIn, resultOf } from "./http-reply.js";
import type { Exchange, Frame, Session } from "./session.js";
import { refusal } from "./session.js";

type Wrapping = NonNullable<HttpApi["wrapping"]>;

/** Servers answer a longer address by hanging up, which would look like a crash. */
const MAX_ADDRESS = 8000;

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
  #given: JsonObject = {};
  readonly #name = randomUUID();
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
    const isAskedFor = Object.keys(inputsOf(this.api.step)).some((key) => SESSION_KEY.test(key));
    return isAskedFor || this.#cookie !== undefined || Object.keys(this.#ids).some((key) => this.#isSentBack(key));
  }

  #isSentBack(key: string): boolean {
    const { step } = this.api;
    return !step.body || key in inputsOf(step) || step.path.includes("{");
  }

  #addressOf(route: Route, moreQuery: JsonObject): string {
    const given = { ...only(this.#context, (key) => key in route.parameters), ...moreQuery };
    const query = new URLSearchParams();
    for (const [key, value] of Object.entries(given))
      if (value !== undefined && value !== null && !route.path.includes(`{${key}}`)) query.set(key, asParameter(value));
    const path = route.path.replace(/\{(\w+)\}/g, (_, key) => {
      const value = asParameter(given[key] ?? this.#context[key] ?? Object.values(this.#ids)[0] ?? "");
      // By way of bytes, since half a surrogate pair cannot be encoded.
      return encodeURIComponent(Buffer.from(value).toString());
    });
    return query.size ? `${path}?${query}` : path;
  }

  async #send(request: Frame, route: Route, body: unknown, moreQuery: JsonObject = {}): Promise<unknown> {
    const sent = { request, step: this.#steps };
    const address = this.#addressOf(route, moreQuery);
    if (address.length > MAX_ADDRESS)
      throw refusal(sent, { code: "VALIDATION_ERROR", message: "It is too long for a query string." });
    const { status, text, json, headers } = await requestHttp(this.baseUrl, address, {
      ...this.options,
      headers: { ...this.options.headers, ...(this.#cookie && { cookie: this.#cookie }) },
      agent: this.#agent,
      body,
    });
    this.#cookie = headers["set-cookie"]?.map((line) => line.split(";")[0]).join("; ") ?? this.#cookie;
    if (status >= 200 && status < 300) {
      const said = errorIn(json);
      if (said) throw refusal(sent, { code: "VALIDATION_ERROR", message: said });
      if (json !== undefined) return json;
      throw new WireFault("malformed", `${route.path} did not answer with JSON: ${showValue(text)}`);
    }
    const { detail, error = detail, message = error } = tableAt(json);
    throw refusal(sent, {
      code: `HTTP ${status}`,
      message: typeof message === "string" ? message : Array.isArray(detail) ? "Invalid request" : text.trim(),
      errors: detail,
    });
  }

  /** A session's name belongs to the line, as a socket does, so it must not make two episodes differ. One that the reset gave stays. */
  #exchange(request: Frame, reply: JsonObject): Exchange {
    const isName = (key: string, value: unknown): boolean =>
      value === this.#name || (value === this.#ids[key] && value !== this.#given[key] && this.#isSentBack(key));
    const unnamed = (part: JsonObject): JsonObject => only(part, (key) => !isName(key, part[key]));
    const data = unnamed(reply);
    for (const key of ["observation", "info"]) if (isObject(data[key])) data[key] = unnamed(data[key]);
    const raw = JSON.stringify({ type: request.type === "state" ? "state" : "observation", data });
    return { request, step: this.#steps, raw, data };
  }

  async reset(given: JsonObject): Promise<Exchange> {
    const { reset: route, readsQuery, resetDefaults } = this.api;
    const request = { type: "reset", data: given };
    // Some servers leave it to the client to name its session.
    const names = Object.fromEntries(
      route.required.filter((key) => SESSION_KEY.test(key)).map((key) => [key, this.#name]),
    );
    const data = { ...resetDefaults, ...names, ...only(given, () => true) };
    [this.#given, this.#context, this.#ids, this.#steps] = [given, data, {}, 0];
    // A server may refuse keys that it does not know, and most know neither of ours.
    const isOurs = (key: string): boolean => key === "seed" || key === "episode_id";
    const body = only(data, (key) => !route.body || key in route.body || !(isOurs(key) || key in route.parameters));
    const reply = await this.#send(request, route, body, readsQuery ? data : {});
    const inside = { ...tableAt(reply, "observation"), ...tableAt(reply, "info") };
    const handedOut = { ...only(inside, (key) => key in inputsOf(this.api.step)), ...tableAt(reply) };
    this.#ids = only(handedOut, (key) => SESSION_KEY.test(key));
    this.#context = { ...data, ...this.#ids };
    return this.#exchange(request, resultOf(reply));
  }

  #bodyFor(action: JsonObject, wrapping: Wrapping): JsonObject {
    const { body } = this.api.step;
    if (wrapping === "query") return {};
    const isEnvelope = (key: string): boolean => key in (body ?? {}) && (wrapping !== "bare" || SESSION_KEY.test(key));
    return {
      ...(body ? only(this.#context, isEnvelope) : this.#ids),
      ...(wrapping !== "wrapped" && action),
      ...((wrapping === "wrapped" || (wrapping === "both" && !("action" in action))) && { action }),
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
      const query = wrapping === "query" ? fields : {};
      const reply = await orFault(this.#send(request, this.api.step, this.#bodyFor(fields, wrapping), query));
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
