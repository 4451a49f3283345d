/** The page's script for showing things: the transcript, the plot and messages. */
export const VIEW_SCRIPT = `
const $ = (id) => document.getElementById(id);
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const LONGEST_TEXT = 20000;
const MOST_ENTRIES = 500;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function textOf(value) {
  const compact = typeof value === "string" ? value : JSON.stringify(value);
  const text = typeof value === "string" || compact.length < 100 ? compact : JSON.stringify(value, null, 2);
  return text.length > LONGEST_TEXT ? text.slice(0, LONGEST_TEXT) + "… (" + text.length + " characters)" : text;
}

const rounded = (number) => String(Number(number.toPrecision(4)));
const signOf = (reward) => (reward > 0 ? "gain" : reward < 0 ? "loss" : "");
const failure = (message) => element("pre", { className: "failure" }, message);

const fieldList = (object) =>
  element("dl", {}, ...Object.entries(object).flatMap(([key, value]) => [element("dt", {}, key), element("dd", {}, textOf(value))]));

function showProblem(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

function addEntry(title, request, body, { reward = null, done = false } = {}) {
  const call = element(
    "div",
    { className: "call" },
    element("b", {}, title),
    element("pre", {}, textOf(request)),
    reward !== null && element("span", { className: "badge " + signOf(reward) }, "reward " + rounded(reward)),
    done && element("span", { className: "badge" }, "done"),
  );
  const list = $("transcript");
  list.append(element("li", {}, call, body));
  if (list.children.length > MOST_ENTRIES) list.firstChild.remove();
  list.scrollTop = list.scrollHeight;
}

function plotRewards(rewards) {
  const total = rewards.reduce((sum, reward) => sum + reward, 0);
  $("totals").textContent = rewards.length + (rewards.length === 1 ? " step" : " steps") + ", total " + rounded(total);
  const shown = rewards.slice(-100);
  const { clientWidth: width, clientHeight: height } = $("plot");
  const [left, margin] = [44, 8];
  const low = Math.min(0, ...shown);
  const high = Math.max(0, ...shown) || (low < 0 ? 0 : 1);
  const y = (value) => margin + ((high - value) / (high - low)) * (height - 2 * margin);
  const pitch = (width - left) / Math.max(shown.length, 12);
  const ticks = [0, ...[low, high].filter((tick) => Math.abs(y(tick) - y(0)) > 12)].flatMap((tick) => [
    shape("line", { x1: left, x2: width, y1: y(tick), y2: y(tick) }),
    shape("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, rounded(tick)),
  ]);
  const bars = shown.map((reward, index) => {
    const size = { width: pitch * 0.7, height: Math.abs(y(reward) - y(0)) + 2 };
    const place = { x: left + (index + 0.15) * pitch, y: y(Math.max(reward, 0)) - 1 };
    const label = "Step " + (rewards.length - shown.length + index + 1) + ": " + reward;
    return shape("rect", { ...size, ...place, rx: 1, class: signOf(reward) }, shape("title", {}, label));
  });
  $("plot").replaceChildren(...ticks, ...bars);
}
`;
