// The control for one value. An empty one reads undefined.

import { h } from "./dom.js";
import type { Schema } from "./schemas.js";
import { textOf } from "./values.js";

export interface Input {
  control: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
  read(): unknown;
}

export class BadInput extends Error {
  constructor(
    message: string,
    readonly control: HTMLElement,
  ) {
    super(message);
  }
}

const hintFor = (schema: Schema, required: boolean): string =>
  schema.default === undefined ? (required ? "" : "optional") : textOf(schema.default);

function choiceInput(values: unknown[], schema: Schema, required: boolean): Input {
  const choices = required ? values : [undefined, ...values];
  const options = choices.map((value) => h("option", null, value !== undefined && textOf(value)));
  const control = h("select", null, options);
  control.selectedIndex = Math.max(choices.indexOf(schema.default), 0);
  return { control, read: () => choices[control.selectedIndex] };
}

function numberInput(schema: Schema, required: boolean): Input {
  // Zod bounds every integer by the largest safe one.
  const [min = "", max = ""] = [schema.minimum, schema.maximum].map((bound) =>
    bound !== undefined && Math.abs(bound) < 1e15 ? String(bound) : "",
  );
  const placeholder = schema.default === undefined && min && max ? `${min} to ${max}` : hintFor(schema, required);
  const step = schema.type === "integer" ? "1" : "any";
  const control = h("input", { type: "number", min, max, placeholder, required, step });
  return { control, read: () => (control.value === "" ? undefined : control.valueAsNumber) };
}

/** Enter sends, as in a chat. In a box for code it starts a new line, and Ctrl+Enter sends. */
function textBox(isCode: boolean, placeholder: string): HTMLTextAreaElement {
  const box = h(isCode ? "textarea.code" : "textarea", { rows: isCode ? 5 : 1, spellcheck: false, placeholder });
  box.onkeydown = (event) => {
    const sends = event.ctrlKey || event.metaKey || !(isCode || event.shiftKey);
    if (event.key !== "Enter" || event.isComposing || !sends) return;
    event.preventDefault();
    if (!event.repeat) box.form?.requestSubmit();
  };
  return box;
}

function textInput(name: string, schema: Schema, required: boolean): Input {
  const control = textBox(/(^|_)(code|script|source|program|patch)$/i.test(name), hintFor(schema, required));
  return { control, read: () => (control.value === "" && !required ? undefined : control.value) };
}

function exampleOf({ type, items }: Schema): string {
  if (type === "array") return items?.type === "string" ? '["a", "b"]' : "[1, 2]";
  return type === "object" ? '{"a": 1}' : '"text", 1 or {"a": 1}';
}

export function jsonInput(name: string, schema: Schema, required: boolean): Input {
  const control = Object.assign(textBox(false, `JSON, such as ${exampleOf(schema)}`), { required });
  const read = (): unknown => {
    try {
      return control.value.trim() === "" ? undefined : JSON.parse(control.value);
    } catch {
      throw new BadInput(`${name} is not valid JSON. Write it like ${exampleOf(schema)}.`, control);
    }
  };
  return { control, read };
}

export function inputFor(name: string, schema: Schema, required: boolean): Input {
  if (schema.enum || schema.type === "boolean") return choiceInput(schema.enum ?? [false, true], schema, required);
  if (schema.type === "integer" || schema.type === "number") return numberInput(schema, required);
  return (schema.type === "string" ? textInput : jsonInput)(name, schema, required);
}
