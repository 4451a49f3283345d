import { $ } from "./dom.js";

const MOST_BARS = 100;

export const rounded = (number: number): string => String(Number(number.toPrecision(4)));
export const signOf = (reward: number): string => (reward > 0 ? "gain" : reward < 0 ? "loss" : "none");

export function totalsOf(rewards: number[]): string {
  const total = rewards.reduce((sum, reward) => sum + reward, 0);
  return `${rewards.length} ${rewards.length === 1 ? "step" : "steps"}, total reward ${rounded(total)}`;
}

function shape(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

export function plotRewards(rewards: number[]): void {
  $("totals").textContent = totalsOf(rewards);
  const shown = rewards.slice(-MOST_BARS);
  const { clientWidth: width, clientHeight: height } = $("plot");
  const [left, margin] = [44, 8];
  const low = Math.min(0, ...shown);
  const high = Math.max(0, ...shown) || (low < 0 ? 0 : 1);
  const y = (value: number): number => margin + ((high - value) / (high - low)) * (height - 2 * margin);
  const pitch = (width - left) / Math.max(shown.length, 12);
  const ticks = [0, ...[low, high].filter((tick) => Math.abs(y(tick) - y(0)) > 12)].flatMap((tick) => [
    shape("line", { x1: left, x2: width, y1: y(tick), y2: y(tick) }),
    shape("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, rounded(tick)),
  ]);
  const bars = shown.map((reward, index) => {
    const size = { width: pitch * 0.7, height: Math.abs(y(reward) - y(0)) + 2 };
    const place = { x: left + (index + 0.15) * pitch, y: y(Math.max(reward, 0)) - 1 };
    const label = `Step ${rewards.length - shown.length + index + 1}: ${reward}`;
    return shape("rect", { ...size, ...place, rx: 1, class: signOf(reward) }, shape("title", {}, label));
  });
  $("plot").replaceChildren(...ticks, ...bars);
}
