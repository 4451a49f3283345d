import { randomUUID } from "node:crypto";
import { describeRubric } from "../rubrics.js";
import { expectObject, invalidField } from "../schema.js";
import type { Session } from "../session.js";
import { isObject, type JsonObject } from "../values.js";
import { isSecret } from "./access.js";

const SCHEMA_VERSION = 1;
const MAX_STEPS = 100;
const MAX_RECORDS = 202;
const MAX_BYTES = 8 * 2 ** 20;

function authorize(data: unknown, key: string, secret: string): void {
  const request = expectObject("validation request", data);
  if (request.schema_version !== SCHEMA_VERSION) {
    throw invalidField("validation request", "schema_version", String(SCHEMA_VERSION), request.schema_version);
  }
  if (!isSecret(request[key], secret)) throw invalidField("validation request", key, `the right ${key}`, "…");
}

/** The server's own record of one socket, for a validator that holds the token to compare with what it saw. */
export class Telemetry {
  readonly #session: Session;
  readonly #capability = randomUUID();
  readonly #records: JsonObject[] = [];
  readonly #attribution: JsonObject[] = [];
  #seed: JsonObject | null = null;
  #steps = 0;
  #bytes = 0;
  #incompleteBecause: string | null = null;

  constructor(session: Session, request: unknown, token: string) {
    authorize(request, "token", token);
    this.#session = session;
  }

  greeting(): JsonObject {
    return { schema_version: SCHEMA_VERSION, capability: this.#capability };
  }

  /** Takes the frames as text, since the environment may change the objects that they were made from. */
  record(operation: string, requestText: string, responseText: string): void {
    this.#bytes += Buffer.byteLength(requestText) + Buffer.byteLength(responseText);
    if (operation === "step") this.#steps++;
    if (this.#steps > MAX_STEPS || this.#records.length >= MAX_RECORDS || this.#bytes > MAX_BYTES) {
      this.#incompleteBecause ??= `The record holds at most ${MAX_STEPS} steps, ${MAX_RECORDS} calls and 8 MiB.`;
      return;
    }
    const request: JsonObject = JSON.parse(requestText);
    const response: JsonObject = JSON.parse(responseText);
    const succeeded = response.type !== "error";
    const { rubric } = this.#session.blueprint;
    this.#records.push({ operation, request, response });
    if (!succeeded) this.#incompleteBecause ??= `A ${operation} failed.`;
    if (operation === "reset") {
      const value = (isObject(request.data) ? request.data.seed : undefined) ?? null;
      this.#seed = { requested: value !== null, value, accepted: value !== null && succeeded };
    }
    if (operation === "step" && succeeded && rubric) {
      this.#attribution.push({
        step_index: this.#steps - 1,
        rubric: describeRubric(rubric, this.#session.rubricScores),
      });
    }
  }

  read(request: unknown): JsonObject {
    authorize(request, "capability", this.#capability);
    const { rubric } = this.#session.blueprint;
    return {
      schema_version: SCHEMA_VERSION,
      seed: this.#seed,
      rubric: rubric ? describeRubric(rubric, this.#session.rubricScores) : [],
      rubric_error: null,
      attribution: this.#attribution,
      trajectory: {
        schema_version: SCHEMA_VERSION,
        source: "openenv-server",
        records: this.#records,
        complete: this.#incompleteBecause === null,
        reason: this.#incompleteBecause,
      },
    };
  }
}
