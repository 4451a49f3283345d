import type { PageData } from "../page-data.js";
import { runCards } from "./cards.js";
import { dataIn, fill, h } from "./dom.js";
import { taskTable } from "./table.js";
import { taskView } from "./task.js";

const data = dataIn<PageData>("data");
const table = taskTable(data);
const notes = data.notes.map((note) => h("p.note", null, note));
const overview = h("div", null, runCards(data.runs), notes, table.element);
const detail = h("div", null);
let overviewScroll = 0;

/** The address names the open task, so that the browser's back button and a shared link both work. */
function route(): void {
  const index = /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : -1;
  const isTask = index in data.tasks;
  if (!overview.hidden) overviewScroll = scrollY;
  overview.hidden = isTask;
  fill(detail, isTask && taskView(data, index, table.order()));
  scrollTo(0, isTask ? 0 : overviewScroll);
}

document.title = `${data.title} · OpenEnv rollouts`;
history.scrollRestoration = "manual";
fill(document.querySelector("main") as HTMLElement, overview, detail);
// The conversations come after this script.
addEventListener("DOMContentLoaded", () => {
  addEventListener("hashchange", route);
  route();
});
