import { isObject, type JsonObject } from "../../support/json.js";

const LIMITS = { depth: 6, values: 64, nodes: 5000, length: 1000, properties: 40 };

/** A key that says which kind of action this is, rather than what the answer is. */
export const KIND_KEY = /^((action|op|operation|command|tool)_?(type|kind|name)|type|kind|op|operation|tool|mode)$/i;
export const VERB_KEY = /^(action|command|cmd)$/i;

export interface Constant<T = unknown> {
  value: T;
  /** It picks an enum value, a boolean or a number, and so may be the right answer to one fixed task. */
  isChoice: boolean;
}

const blank = (value: unknown): Constant => ({ value, isChoice: false });
const choice = (value: unknown): Constant => ({ value, isChoice: true });
const numberOr = (value: unknown, otherwise: number): number => (typeof value === "number" ? value : otherwise);
const countIn = (value: unknown): number => Math.max(0, Math.min(Math.ceil(numberOr(value, 0)), LIMITS.length));

function texts(schema: JsonObject): Constant[] {
  const least = countIn(schema.minLength);
  const filled = (character: string): string => character.repeat(Math.max(least, 1));
  const blanks = [...(least === 0 ? [""] : []), filled(" "), filled("?")].map(blank);
  // A pattern is the server's to apply; these are what the usual ones admit.
  const fitting = schema.pattern === undefined ? [] : ["a", "A", "0"].map((character) => choice(filled(character)));
  return [...blanks, ...fitting].filter(({ value }) => String(value).length <= numberOr(schema.maxLength, Infinity));
}

function numbers(schema: JsonObject, isWhole: boolean): Constant[] {
  const nudge = isWhole ? 1 : 1e-6;
  const low = numberOr(schema.minimum, numberOr(schema.exclusiveMinimum, -Infinity) + nudge);
  const high = numberOr(schema.maximum, numberOr(schema.exclusiveMaximum, Infinity) - nudge);
  const [first, last] = isWhole ? [Math.ceil(low), Math.floor(high)] : [low, high];
  const isFew = isWhole && last - first < 10;
  const candidates = isFew ? Array.from({ length: last - first + 1 }, (_, index) => first + index) : [0, first, last];
  // Libraries write the largest safe integer for "no bound".
  const usable = candidates.filter((value) => value >= first && value <= last && Math.abs(value) < 2 ** 52);
  return usable.map(choice);
}

function distinct<T>(constants: Constant<T>[]): Constant<T>[] {
  const byText = new Map<string, Constant<T>>();
  for (const constant of [...constants].sort((a, b) => Number(a.isChoice) - Number(b.isChoice))) {
    const text = JSON.stringify(constant.value);
    if (!byText.has(text)) byText.set(text, constant);
  }
  return [...byText.values()].slice(0, LIMITS.values);
}

/** Walks one JSON Schema. It may refer to itself, so the walk is bounded. */
class Walk {
  #nodes = 0;

  constructor(private readonly root: unknown) {}

  #follow(reference: string): unknown {
    const keys = reference.split("/").slice(1);
    return keys.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), this.root);
  }

  values(schema: unknown, depth: number): Constant[] {
    if (schema === false || depth > LIMITS.depth * 2 || ++this.#nodes > LIMITS.nodes) return [];
    if (!isObject(schema)) return [blank("")];
    const fallback = schema.default === undefined ? [] : [blank(schema.default)];
    return distinct([...this.#declared(schema, depth + 1), ...fallback]);
  }

  #declared(schema: JsonObject, depth: number): Constant[] {
    const { $ref, allOf, anyOf, oneOf, ...rest } = schema;
    if ("const" in schema) return [blank(schema.const)];
    if (Array.isArray(schema.enum))
      return schema.enum.slice(0, LIMITS.values).map(schema.enum.length > 1 ? choice : blank);
    if (typeof $ref === "string") return this.values(this.#follow($ref), depth);
    const branches = [anyOf, oneOf, allOf].find(Array.isArray);
    if (branches && !schema.properties) {
      const merged = (branch: unknown): unknown => (isObject(branch) ? { ...rest, ...branch } : branch);
      return branches.flatMap((branch) => this.values(merged(branch), depth));
    }
    const types = [schema.type ?? (schema.properties || depth === 1 ? "object" : "string")].flat();
    return types.flatMap((type): Constant[] => {
      if (type === "string") return texts(schema);
      if (type === "integer" || type === "number") return numbers(schema, type === "integer");
      if (type === "boolean") return [choice(false), choice(true)];
      if (type === "array") return this.#lists(schema, depth);
      return type === "object" ? this.#objects(schema, depth) : type === "null" ? [blank(null)] : [];
    });
  }

  #lists({ minItems, items, prefixItems }: JsonObject, depth: number): Constant[] {
    if (Array.isArray(prefixItems)) {
      const parts = prefixItems.flatMap((item) => this.values(item, depth)[0] ?? []);
      return [{ value: parts.map(({ value }) => value), isChoice: parts.some(({ isChoice }) => isChoice) }];
    }
    const length = countIn(minItems);
    if (length === 0) return [blank([])];
    const fitting = this.values(items, depth).filter(({ value }) => JSON.stringify(value).length * length < 65_536);
    return fitting.map(({ value, isChoice }) => ({ value: Array(length).fill(value), isChoice }));
  }

  /** The required fields alone and all fields together, with one field at a time taking each of its values. */
  #objects({ properties, required }: JsonObject, depth: number): Constant[] {
    const isRequired = (key: string): boolean => Array.isArray(required) && required.includes(key);
    const fields = Object.entries(isObject(properties) ? properties : {})
      // Every action of the reference has `metadata`, which no task reads.
      .filter(([key]) => key !== "metadata" || isRequired(key))
      .slice(0, LIMITS.properties)
      .map(([key, schema]) => ({ key, options: this.values(schema, depth) }));
    if (fields.some(({ key, options }) => isRequired(key) && options.length === 0)) return [];
    const usable = fields.filter(({ options }) => options.length > 0);
    const isKind = (key: string): boolean => usable.length > 1 && (KIND_KEY.test(key) || VERB_KEY.test(key));

    return [usable.filter(({ key }) => isRequired(key)), usable].flatMap((present) => {
      const base = present.map(({ key, options }) => [key, options[0] as Constant] as const);
      const variants = present.flatMap(({ options }, index) =>
        options
          .slice(1)
          .map((option) => base.map((entry, at) => (at === index ? ([entry[0], option] as const) : entry))),
      );
      return [base, ...variants].map((entries) => ({
        value: Object.fromEntries(entries.map(([key, { value }]) => [key, value])),
        isChoice: entries.some(([key, { isChoice }]) => isChoice && !isKind(key)),
      }));
    });
  }
}

/** Actions that fit a JSON Schema and take no work: blank ones first, then each enum value, boolean and bound. */
export const constantActions = (schema: unknown): Constant<JsonObject>[] =>
  new Walk(schema).values(schema, 0).filter((constant): constant is Constant<JsonObject> => isObject(constant.value));

/** Calls of each MCP tool with such arguments. Every tool has its first call before any has a second. */
export function constantToolCalls(tools: JsonObject[]): Constant<JsonObject>[] {
  const calls = tools.slice(0, LIMITS.values).flatMap((tool) =>
    constantActions(tool.inputSchema ?? tool.input_schema ?? {}).map(({ value, isChoice }, rank) => ({
      rank,
      call: { value: { type: "call_tool", tool_name: tool.name, arguments: value }, isChoice },
    })),
  );
  return calls.sort((a, b) => a.rank - b.rank).map(({ call }) => call);
}
