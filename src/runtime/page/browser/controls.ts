// The parts of the page that follow from the server's description.

import { $, fill, h } from "./dom.js";
import { type ActionKind, actionKinds, formFor } from "./forms.js";
import { BASE, type Description } from "./server.js";
import type { Fields } from "./values.js";

export interface Controls {
  chosenKind(): ActionKind;
  /** Undefined for a server that has no reset. Throws `BadInput`. */
  resetOptions(): Fields | undefined;
}

function showMetadata({ metadata, toolsOnly }: Description): void {
  const { name, version, description, readme_content: readme } = metadata;
  document.title = name;
  for (const [id, text] of Object.entries({ name, version, description, readme })) fill($(id), text ?? "");
  $("readme-card").hidden = !readme;
  const python = `from openenv import GenericEnvClient

with GenericEnvClient(${JSON.stringify(BASE)}).sync() as env:
    print(env.reset(seed=1))

`;
  fill($("snippet"), !toolsOnly && python, `# MCP clients: ${BASE}/mcp`);
}

export function showControls(description: Description): Controls {
  const { schemas, tools, toolsOnly } = description;
  showMetadata(description);
  const kinds = actionKinds(schemas.action, tools).filter(({ tool }) => tool || !toolsOnly);
  const [first] = kinds;
  if (!first) throw new Error("This server is in production mode, which offers only tools, and it has none.");

  const menu = $<HTMLSelectElement>("kind");
  const chosenKind = (): ActionKind => kinds[menu.selectedIndex] ?? first;
  const showKind = (): void => {
    fill($("kind-help"), chosenKind().help);
    fill($("action-fields"), chosenKind().form.node);
  };
  fill(
    menu,
    kinds.map(({ label }) => h("option", null, label)),
  );
  menu.hidden = kinds.length === 1 && !first.tool;
  menu.onchange = showKind;
  showKind();

  const options = toolsOnly ? undefined : formFor(schemas.reset, schemas.reset, 0, ["seed", "split", "index"]);
  fill($("reset-fields"), options?.node);
  $("rewards").hidden = $("state-card").hidden = toolsOnly;
  return { chosenKind, resetOptions: () => options?.read() };
}
