import { redactSecrets } from "./secrets.js";

/** Copies a text, or any JSON value, without its secrets. */
export type Redactor = <T>(value: T) => T;

export const REDACTED = "[redacted]";

export const isSecretName = (name: string): boolean => /key|token|secret|pass|credential/i.test(name);

/** The values of those variables or build arguments that are named like a secret. */
export const secretValues = (variables: Record<string, string> = {}): string[] =>
  Object.entries(variables).flatMap(([name, value]) => (isSecretName(name) ? value : []));

/** Replaces the known values, and nothing else. One shorter than `minLength` turns up in other text by chance. */
export function valueRedactor(known: readonly (string | undefined)[], minLength = 4): Redactor {
  const values = known
    .map((value) => value?.trim() ?? "")
    .filter(({ length }) => length >= minLength)
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  const hide = (text: string): string => values.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
  return (value) => (values.length > 0 ? mapTexts(value, hide) : value);
}

/** Replaces the known values, and whatever has the shape of a token or a private key. */
export function redactor(known: readonly (string | undefined)[] = []): Redactor {
  const hideKnown = valueRedactor(known);
  return (value) => mapTexts(value, (text) => redactSecrets(hideKnown(text)));
}

/** A copy of a JSON value with each text, keys included, changed. `key` is the key that a text stands under. */
export function mapTexts<T>(value: T, change: (text: string, key?: string) => string, key?: string): T {
  if (typeof value === "string") return change(value, key) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change)) as T;
  if (typeof value !== "object" || value === null || ("toJSON" in value && typeof value.toJSON === "function"))
    return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [change(name), mapTexts(item, change, name)]),
  ) as T;
}
