import { connect } from "../../runtime/client/connect.js";
import type { Client, GenericEnvironment } from "../../runtime/client/types.js";
import type { Environment } from "../../runtime/definition.js";
import { EnvironmentError } from "../../runtime/errors.js";
import type { JsonObject } from "../../support/json.js";
import { WireFault } from "../wire/fault.js";
import type { Exchange, Frame, Session } from "./session.js";

/** A session on an environment in this process, as Harbor tasks are. */
export class LocalSession implements Session {
  #steps = 0;

  private constructor(private readonly client: Client) {}

  static async open(environment: Environment, signal: AbortSignal | undefined): Promise<LocalSession> {
    return new LocalSession(await connect(environment as GenericEnvironment, { signal, timeoutMs: 0 }));
  }

  async #exchange(request: Frame, reply: Promise<object>): Promise<Exchange> {
    const sent = { request, step: this.#steps };
    try {
      const data = { ...(await reply) };
      return { ...sent, data, raw: JSON.stringify({ type: request.type === "state" ? "state" : "observation", data }) };
    } catch (error) {
      throw error instanceof EnvironmentError
        ? new WireFault("refused", error.message, { code: error.code, said: error.message })
        : error;
    }
  }

  reset(data: JsonObject): Promise<Exchange> {
    this.#steps = 0;
    return this.#exchange({ type: "reset", data }, this.client.reset(data));
  }

  step(action: unknown): Promise<Exchange> {
    this.#steps++;
    return this.#exchange({ type: "step", data: action }, this.client.step(action as JsonObject));
  }

  state(): Promise<Exchange> {
    return this.#exchange({ type: "state" }, this.client.state());
  }

  async tools(): Promise<undefined> {}

  schema(): Promise<JsonObject> {
    return this.client.schema().then((schema) => ({ ...schema }));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.client.close();
  }
}
