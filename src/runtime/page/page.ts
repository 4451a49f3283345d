import { createHash } from "node:crypto";
import { SCRIPT, STYLE } from "#page";
import type { Reply } from "../server/http.js";

// The page is the same for every environment. Its script fetches what differs and sets it as text, never as markup.
const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>OpenEnv</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
<header>
  <h1><span id="name">OpenEnv</span> <small id="version"></small></h1>
  <span id="status" role="status"></span>
  <p id="description"></p>
</header>
<noscript>This page needs JavaScript. Programs connect to the socket at /ws.</noscript>
<p id="problem" role="alert" hidden></p>
<button id="retry" hidden>Try again</button>
<form id="login" class="card" hidden>
  <label>This server needs a token <input id="token" type="password" autocomplete="off" required></label>
  <button>Continue</button>
</form>
<main id="main" hidden>
  <div class="column">
    <form id="action" class="card">
      <h2>Action</h2>
      <select id="kind" aria-label="Kind of action"></select>
      <p id="kind-help" class="help"></p>
      <div id="action-fields"></div>
      <button id="step" class="primary">Step</button>
    </form>
    <form id="reset" class="card">
      <h2>Episode</h2>
      <div id="reset-fields"></div>
      <div class="buttons">
        <button id="restart">New episode</button>
        <button id="replay" type="button" hidden>Replay seed</button>
      </div>
    </form>
    <details id="state-card" class="card"><summary>State</summary><div id="state" class="value"></div></details>
    <details id="readme-card" class="card" hidden><summary>About</summary><pre id="readme"></pre></details>
    <details class="card"><summary>Connect from code</summary><pre id="snippet"></pre></details>
  </div>
  <div class="column">
    <section id="play" class="card">
      <h2>Transcript <span id="seed"></span></h2>
      <ol id="transcript" aria-label="Transcript" aria-live="polite" tabindex="0"></ol>
      <div id="notice" hidden>
        <p id="notice-text" role="alert"></p>
        <div class="buttons">
          <button id="notice-restart" class="primary" form="reset">New episode</button>
          <button id="notice-replay" hidden>Replay seed</button>
        </div>
      </div>
    </section>
    <section id="rewards" class="card">
      <h2>Reward <span id="totals"></span></h2>
      <svg id="plot" role="img" aria-label="The reward of each step"></svg>
    </section>
  </div>
</main>
<script type="module">${SCRIPT}</script>
</html>
`;

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** Framing is allowed, since a Space shows its app in a frame. */
export function pageReply(): Reply {
  const policy = `default-src 'self'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; img-src data:; base-uri 'none'`;
  return {
    status: 200,
    headers: { "content-type": "text/html; charset=utf-8", "content-security-policy": policy },
    body: HTML,
  };
}
