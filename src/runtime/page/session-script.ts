/** The page's script for playing: one socket, and so one session, for each visitor. */
export const SESSION_SCRIPT = String.raw`
const base = location.origin + location.pathname.replace(/(\/web)?\/*$/, "");
let token = "";
let link;
let rewards = [];
let toolsOnly = false;
let running = false;
let busy = false;

async function request(path, body) {
  const headers = token ? { authorization: "Bearer " + token } : {};
  const response = await fetch(base + path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  const value = await response.json();
  if (!response.ok) throw Object.assign(new Error(value.detail), { status: response.status });
  return value;
}

function openLink() {
  const hex = [...new TextEncoder().encode(token)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const socket = new WebSocket(base.replace(/^http/, "ws") + "/ws", token ? ["openenv", "bearer." + hex] : []);
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  const waiting = [];
  let reason = "The connection closed.";
  socket.onmessage = ({ data }) => {
    const frame = JSON.parse(data);
    const isFinal = frame.type === "error" && ["CAPACITY_REACHED", "SESSION_ERROR"].includes(frame.data.code);
    if (isFinal) reason = frame.data.message;
    else waiting.shift()?.resolve(frame);
  };
  socket.onclose = () => {
    const error = new Error(reason + " Start a new episode to connect again.");
    link = undefined;
    running = false;
    for (const { reject } of waiting) reject(error);
    showProblem(error.message);
    showStatus();
  };
  return (type, data) =>
    new Promise((resolve, reject) => {
      waiting.push({ resolve, reject });
      opened.then(() => socket.send(JSON.stringify({ type, data })));
    });
}

function send(type, data) {
  link ??= openLink();
  return link(type, data);
}

function showStatus() {
  $("status").textContent = busy ? "Working…" : running ? "Your own session is running" : link ? "Start a new episode" : "Not connected";
  $("step").disabled = busy || !running;
  $("restart").disabled = busy;
}

async function act(work) {
  if (busy) return;
  busy = true;
  showProblem("");
  showStatus();
  await work().catch((error) => showProblem(error.message));
  busy = false;
  showStatus();
}

async function showResult(title, sent, { type, data }, render = fieldList) {
  if (type === "error") return addEntry(title, sent, failure(data.message));
  running = !data.done;
  addEntry(title, sent, render(data.observation), data);
  plotRewards(rewards);
  $("state").replaceChildren(fieldList((await send("state")).data));
}

const toolOutcome = ({ result, error }) => (error ? failure(error.message) : element("pre", {}, textOf(result.data)));

async function reset(options) {
  const frame = await (toolsOnly ? send("mcp", { jsonrpc: "2.0", id: 1, method: "ping" }) : send("reset", options));
  if (frame.type === "mcp") {
    running = true;
    return;
  }
  if (frame.type !== "error") {
    rewards = [];
    $("transcript").replaceChildren();
  }
  await showResult("reset", Object.keys(options).length > 0 ? options : "", frame);
}

async function step({ tool, form }) {
  const input = form.read();
  const sent = tool ? tool + " " + JSON.stringify(input) : input;
  if (toolsOnly) {
    const { data } = await send("mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: tool, arguments: input } });
    return addEntry("call", sent, toolOutcome(data));
  }
  const frame = await send("step", tool ? { type: "call_tool", tool_name: tool, arguments: input } : input);
  const failed = frame.type === "error";
  if (!failed) rewards.push(frame.data.reward ?? 0);
  await showResult(failed ? "refused" : "step " + rewards.length, sent, frame, tool ? toolOutcome : fieldList);
}

function onSubmit(id, work) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    work();
  };
}

function showMetadata({ name, version, description, readme_content: readme }) {
  document.title = name;
  $("name").textContent = name;
  $("version").textContent = version;
  $("description").textContent = description;
  $("readme").textContent = readme;
  $("readme-card").hidden = !readme;
  const python = ["from openenv import GenericEnvClient", "", "with GenericEnvClient(" + JSON.stringify(base) + ").sync() as env:", "    print(env.reset(seed=1))"];
  $("snippet").textContent = [...(toolsOnly ? [] : [...python, ""]), "# MCP clients: " + base + "/mcp"].join("\n");
}

function showForms(schemas, tools) {
  const kinds = actionKinds(schemas.action, tools).filter(({ tool }) => tool || !toolsOnly);
  if (kinds.length === 0) throw new Error("This server is in production mode, which offers only tools, and it has none.");
  const chosen = () => kinds[$("kind").selectedIndex];
  $("kind").replaceChildren(...kinds.map(({ label }) => element("option", {}, String(label))));
  $("kind").hidden = kinds.length === 1 && !kinds[0].tool;
  $("kind").onchange = () => {
    $("kind-help").textContent = chosen().help ?? "";
    $("action-fields").replaceChildren(chosen().form.node);
  };
  $("kind").onchange();
  const options = formFor(schemas.reset, schemas.reset, 0, ["seed", "split", "index"]);
  if (!toolsOnly) $("reset-fields").replaceChildren(options.node);
  onSubmit("action", () => running && act(() => step(chosen())));
  onSubmit("reset", () => (toolsOnly ? location.reload() : act(() => reset(options.read()))));
}

async function start() {
  const listTools = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const asked = [request("/metadata"), request("/schema"), request("/openapi.json"), request("/mcp", listTools)];
  const [metadata, schemas, api, listing] = await Promise.all(asked).catch((error) => {
    $("login").hidden = error.status !== 401;
    if (error.status !== 401 || token) throw error;
    return [];
  });
  if (!metadata) return;
  toolsOnly = !api.paths["/reset"];
  showMetadata(metadata);
  showForms(schemas, listing.result?.tools ?? []);
  $("login").hidden = true;
  $("rewards").hidden = $("state-card").hidden = toolsOnly;
  document.querySelector("main").hidden = false;
  new ResizeObserver(() => plotRewards(rewards)).observe($("plot"));
  await reset({});
}

onSubmit("login", () => {
  token = $("token").value.trim();
  act(start);
});
act(start);
`;
