/** The page's script for making a form from a JSON Schema. A field is `{ node, read }`; an empty one reads undefined. */
export const FORM_SCRIPT = `
const DEEPEST_FIELDSET = 3;

// Follows references, and looks past "or null".
function simplified(schema, root, hops = 0) {
  if (!isObject(schema) || hops > 16) return {};
  const { $ref, anyOf, ...rest } = schema;
  if ($ref) {
    const target = $ref.split("/").slice(1).reduce((parent, key) => parent?.[key], root);
    return simplified({ ...target, ...rest }, root, hops + 1);
  }
  const branches = anyOf?.filter((branch) => branch.type !== "null");
  if (branches?.length === 1) return { ...simplified(branches[0], root, hops + 1), ...rest, nullable: true };
  const types = [schema.type].flat().filter((type) => type !== "null");
  return types.length === 1 && Array.isArray(schema.type) ? { ...schema, type: types[0], nullable: true } : schema;
}

function choiceInput(values, schema, required) {
  const options = required ? values : [undefined, ...values];
  const input = element("select", {}, ...options.map((value) => element("option", {}, value !== undefined && textOf(value))));
  input.selectedIndex = Math.max(options.indexOf(schema.default), 0);
  return { input, read: () => options[input.selectedIndex] };
}

function numberInput(schema, required) {
  const [min, max] = [schema.minimum, schema.maximum].map((bound) => (Math.abs(bound) < 1e15 ? bound : ""));
  const placeholder = schema.default ?? (min !== "" && max !== "" ? min + " to " + max : required ? "" : "optional");
  const input = element("input", { type: "number", min, max, placeholder, required, step: schema.type === "integer" ? 1 : "any" });
  return { input, read: () => (input.value === "" ? undefined : input.valueAsNumber) };
}

// Enter sends, as in a chat. In a box for code it starts a new line, and Ctrl+Enter sends.
function textBox(isCode, placeholder) {
  const input = element("textarea", { rows: isCode ? 5 : 1, className: isCode ? "code" : "", spellcheck: false, placeholder });
  input.onkeydown = (event) => {
    const sends = event.ctrlKey || event.metaKey || !(isCode || event.shiftKey);
    if (event.key !== "Enter" || event.isComposing || !sends) return;
    event.preventDefault();
    input.form.requestSubmit();
  };
  return input;
}

function textInput(name, schema, required) {
  const input = textBox(/(^|_)(code|script|source|program|patch)$/i.test(name), schema.default ?? (required ? "" : "optional"));
  return { input, read: () => (input.value === "" && !required ? undefined : input.value) };
}

function jsonInput(name, schema, required) {
  const input = textBox(false, schema.type === "array" ? "JSON, such as [1, 2]" : "JSON");
  input.required = required;
  const read = () => {
    try {
      return input.value.trim() === "" ? undefined : JSON.parse(input.value);
    } catch (error) {
      throw new Error(name + " is not valid JSON: " + error.message);
    }
  };
  return { input, read };
}

function inputFor(name, schema, required) {
  if (schema.enum || schema.type === "boolean") return choiceInput(schema.enum ?? [false, true], schema, required);
  if (schema.type === "integer" || schema.type === "number") return numberInput(schema, required);
  return (schema.type === "string" ? textInput : jsonInput)(name, schema, required);
}

function fieldFor(name, given, root, needed, depth) {
  const schema = simplified(given, root);
  const required = needed && !schema.nullable;
  if ("const" in schema) return { read: () => schema.const };
  if (schema.properties && required && depth < DEEPEST_FIELDSET) {
    const { node, read } = formFor(schema, root, depth + 1);
    return { node: element("fieldset", {}, element("legend", {}, name), node), read };
  }
  const { input, read } = inputFor(name, schema, required);
  input.name = name;
  const help = schema.description && element("span", { className: "help" }, schema.description);
  return { node: element("label", {}, name, input, help), read: () => read() ?? (needed ? null : undefined) };
}

// With "upFront", the fields that it does not name are folded away, unless they are required.
function formFor(schema, root, depth = 0, upFront = undefined) {
  const isRequired = (name) => schema.required?.includes(name) ?? false;
  const fields = Object.entries(schema.properties ?? {})
    .filter(([name]) => name !== "metadata" || depth > 0 || isRequired(name))
    .map(([name, property]) => ({ name, ...fieldFor(name, property, root, isRequired(name), depth) }));
  if (fields.length === 0 && schema.additionalProperties !== false) {
    const { input, read } = jsonInput("The object", schema, false);
    return { node: element("label", {}, "object", input), read: () => read() ?? {} };
  }
  const folded = fields.filter(({ name }) => upFront && !upFront.includes(name) && !isRequired(name));
  const nodes = (list) => list.map(({ node }) => node);
  const more = folded.length > 0 && element("details", {}, element("summary", {}, "More options"), ...nodes(folded));
  return {
    node: element("div", {}, ...nodes(fields.filter((field) => !folded.includes(field))), more),
    read: () => Object.fromEntries(fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined)),
  };
}

function branchesOf(given, root) {
  const schema = simplified(given, root);
  return (schema.anyOf ?? schema.oneOf)?.flatMap((branch) => branchesOf(branch, root)) ?? [schema];
}

// Each alternative of the action schema, and each tool, is one kind of action.
function actionKinds(root, tools) {
  const isForTools = (schema) => tools.length > 0 && ["call_tool", "list_tools"].includes(schema.properties?.type?.const);
  const own = branchesOf(root, root).filter((schema) => !isForTools(schema));
  const labelOf = ({ title, properties = {} }) =>
    title ?? Object.values(properties).find((property) => "const" in property)?.const ?? Object.keys(properties)[0] ?? "action";
  return [
    ...own.map((schema) => ({ label: labelOf(schema), help: schema.description, form: formFor(schema, root) })),
    ...tools.map(({ name, description, inputSchema }) => ({
      label: name,
      help: description,
      tool: name,
      form: formFor(inputSchema, inputSchema),
    })),
  ];
}
`;
