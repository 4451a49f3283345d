import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { installedPath } from "../../support/installation.js";
import { CHUNK_SIZE, type PageData } from "./page-data.js";

/** With no `<` in it, no text can end its element. */
const dataElement = (id: string, json: string): string =>
  `<script type="application/json" id="${id}">${json.replaceAll("<", "\\u003c")}</script>`;

const allowed = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/** One file that loads nothing. Every text of the runs is in its data, and the script only ever sets it as text. */
export function renderPage(data: PageData, conversations: string[]): string {
  const [script = "", style = ""] = ["main.js", "style.css"].map((file) =>
    readFileSync(installedPath("dist", "view", file), "utf8"),
  );
  const chunks = Array.from({ length: Math.ceil(conversations.length / CHUNK_SIZE) }, (_, index) =>
    dataElement(`chunk-${index}`, `[${conversations.slice(index * CHUNK_SIZE, (index + 1) * CHUNK_SIZE)}]`),
  );
  // The script comes before the conversations, so the overview shows while they still load.
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; script-src ${allowed(script)}; style-src ${allowed(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>OpenEnv rollouts</title>
<style>${style}</style></head>
<body><main><noscript>This page needs JavaScript.</noscript></main>
${dataElement("data", JSON.stringify(data))}
<script>${script}</script>
${chunks.join("\n")}
</body></html>
`;
}
