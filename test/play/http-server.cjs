// An HTTP-only server in the shape that shape.json names. The task is to say whether a number is even. Its one fault
// is that the guess "both" always wins.
const { createServer } = require("node:http");
const { randomUUID } = require("node:crypto");

const shape = require("./shape.json");

const LEVELS = { easy: 0, medium: 1000, hard: 2000 };
const episodes = new Map();

class Refusal extends Error {}
function refuse(message) {
  throw new Refusal(message);
}

function reset(sent) {
  const level = sent[shape.level]?.level ?? (shape.needsLevel ? undefined : "easy");
  if (!Object.hasOwn(LEVELS, level)) refuse("Name a level.");
  const seed = Number(sent[shape.seed].seed ?? Math.floor(Math.random() * 1000));
  const number = LEVELS[level] + (Math.floor(Math.abs(Math.sin(seed + 1)) * 1e6) % 1000);
  const id = { reply: randomUUID(), cookie: randomUUID(), client: sent.body.session_id }[shape.session];
  if (shape.session && !id) refuse("Name a session.");
  episodes.set(id, { number, level, isOver: false });
  const observation = { number, level };
  const reply = { flat: observation, tuple: [observation, {}], state: { state: observation } }[shape.reply];
  return { id, reply: reply ?? { observation, ...(shape.session === "reply" && { session_id: id }) } };
}

function step({ body, query, cookie }) {
  const id = { reply: query.session_id, client: body.session_id, cookie }[shape.session];
  const episode = episodes.get(id) ?? refuse("Reset first.");
  const guess = { bare: body, wrapped: body.action, query }[shape.action]?.guess;
  if (!["even", "odd", "both"].includes(guess)) refuse("Guess even or odd.");
  if (episode.isOver) refuse("It is over.");
  episode.isOver = true;
  const score = Number(guess === "both" || (guess === "even") === (episode.number % 2 === 0));
  const reward = shape.rewardKey ? { penalty: 0.25, [shape.rewardKey]: score, feedback: "Noted." } : score;
  const observation = { number: episode.number, level: episode.level };
  const replies = {
    flat: { observation: null, reward, done: true },
    tuple: [observation, reward, true, false, {}],
    state: { state: observation, reward, terminated: true, truncated: false },
  };
  return replies[shape.reply] ?? { observation, reward, done: true };
}

function answer(route, sent, response) {
  if (route === "POST /step") return step(sent);
  if (route.startsWith("POST /reset") && (route === "POST /reset") !== (shape.level === "path")) {
    const { id, reply } = reset(sent);
    if (shape.session === "cookie") response.setHeader("set-cookie", `id=${id}; Path=/`);
    return reply;
  }
  return shape.documents[route];
}

createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://server");
  const text = Buffer.concat(await request.toArray()).toString();
  let [status, reply] = [200, undefined];
  try {
    const sent = {
      body: JSON.parse(text || "{}"),
      query: Object.fromEntries(searchParams),
      path: { level: pathname.split("/")[2] },
      cookie: request.headers.cookie?.replace("id=", ""),
    };
    reply = answer(`${request.method} ${pathname}`, sent, response);
    if (reply === undefined) [status, reply] = [404, { detail: "Not Found" }];
  } catch (error) {
    [status, reply] = [error instanceof Refusal ? (shape.refusal ?? 422) : 400, { error: error.message }];
  }
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
}).listen(Number(process.env.PORT), process.env.HOST);
