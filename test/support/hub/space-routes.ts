import { Refusal } from "./store.js";

const FLAVOURS = ["cpu-basic", "cpu-upgrade", "t4-small", "t4-medium", "a10g-small"];

export const listHardware = () => FLAVOURS.map((name) => ({ name, prettyName: name }));

export function checkHardware(user, flavour) {
  if (!FLAVOURS.includes(flavour)) throw new Refusal(400, `"hardware" must be one of [${FLAVOURS.join(", ")}]`);
  if (flavour !== "cpu-basic" && !user.canPay) throw new Refusal(402, "Add a payment method to use this hardware");
}

export function setValue(repo, kind, { key, value }) {
  if (!/^[a-zA-Z][_a-zA-Z0-9]*$/.test(key)) throw new Refusal(400, `"key" with value "${key}" is not a valid name`);
  if (typeof value !== "string") throw new Refusal(400, '"value" must be a string');
  if (key in repo[kind === "secrets" ? "variables" : "secrets"]) {
    throw new Refusal(400, `Collision on variables and secrets names: ${key}`);
  }
  repo[kind][key] = value;
}

function readValues({ repo, params: [kind] }) {
  const entries = Object.entries(repo[kind]).map(([key, value]) => [
    key,
    kind === "secrets" ? { key } : { key, value },
  ]);
  return Object.fromEntries(entries);
}

/** Every change of settings restarts the Space. */
const restarting = (change) => (call) => {
  const answer = change(call);
  call.repo.runtime.redeploy();
  return answer ?? call.repo.runtime.describe();
};

function writeValue(call) {
  setValue(call.repo, call.params[0], call.json);
  return readValues(call);
}

function setHardware({ repo, user, json }) {
  checkHardware(user, json.flavor);
  repo.hardware = json.flavor;
}

function resume({ repo }) {
  if (repo.runtime.state.stage === "PAUSED") repo.runtime.state = { stage: "STOPPED" };
}

/** Replays the log, and then stays open, as the Hub does. */
function logs({ hub, repo, response, params: [kind] }) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(": keep-alive\n\n");
  for (const line of repo.runtime.logs[kind]) {
    response.write(`data: ${JSON.stringify({ data: `${line}\n`, timestamp: new Date(0).toISOString() })}\n\n`);
  }
  if (!hub.logsStayOpen) response.end();
}

export const SPACE_ROUTES = [
  ["GET", /^\/runtime$/, "read", ({ repo }) => repo.runtime.look()],
  ["GET", /^\/logs\/(build|run)$/, "write", logs],
  ["GET", /^\/(secrets|variables)$/, "write", readValues],
  ["POST", /^\/(secrets|variables)$/, "write", restarting(writeValue)],
  ["POST", /^\/hardware$/, "write", restarting(setHardware)],
  ["POST", /^\/restart$/, "write", restarting(resume)],
];
