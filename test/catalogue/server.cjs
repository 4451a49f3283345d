// A small server written without our runtime. A case changes it through environment.cjs, which exports
// `(base, session) => ({ …what differs })`.
const { createServer } = require("node:http");
const { WebSocketServer } = require("ws");

const changes = require(`${process.cwd()}/environment.cjs`);

/** A seeded stream of whole numbers below `limit`. */
function randomFrom(seed) {
  let value = (seed ?? Math.floor(Math.random() * 2 ** 32)) >>> 0;
  return (limit) => {
    value = (value + 0x9e3779b9) >>> 0;
    const mixed = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
    return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 8) % limit;
  };
}

/** The sound task: add two numbers within three tries. `session` holds seed, random, episodeId and steps. */
function createEnvironment(session) {
  const base = {
    maxSessions: 64,
    port: 8000,
    schema: {
      action: { type: "object", properties: { answer: { type: "string" } }, required: ["answer"] },
      observation: { type: "object", properties: { question: { type: "string" } }, required: ["question"] },
      state: { type: "object" },
    },
    /** Names, to answer `tools/list`. */
    tools: undefined,
    /** False for a server that has none; a function to change what `validation_read` answers. */
    telemetry: (record) => record,
    reset() {
      const [a, b] = [100 + session.random(900), 100 + session.random(900)];
      Object.assign(session, { question: `What is ${a} + ${b}?`, answer: String(a + b) });
      return { observation: { question: session.question }, reward: null, done: false };
    },
    step({ answer }) {
      const isRight = answer === session.answer;
      return {
        observation: { question: session.question },
        reward: isRight ? 1 : 0,
        done: isRight || session.steps >= 3,
      };
    },
    state: () => ({ episode_id: session.episodeId, step_count: session.steps }),
    /** Takes a frame and the socket; a result other than undefined is the reply. */
    frame() {},
    /** Takes the path, the parsed body and the response; a result other than undefined is the JSON reply. */
    http() {},
    /** The text of a reply. */
    serialize: (reply) => JSON.stringify(reply),
  };
  return { ...base, ...changes(base, session) };
}

const failure = (code, message) => ({ type: "error", data: { code, message } });

function serveSession(socket) {
  const session = { steps: 0, episodeId: null, random: randomFrom(0) };
  const environment = createEnvironment(session);
  const records = [];
  let seed = null;

  async function answer({ type, data }) {
    if (type === "reset") {
      Object.assign(session, {
        seed: data?.seed,
        random: randomFrom(data?.seed),
        episodeId: data?.episode_id ?? null,
        steps: 0,
      });
      seed = { requested: data?.seed !== undefined, value: data?.seed ?? null, accepted: true };
      return { type: "observation", data: await environment.reset(data ?? {}) };
    }
    if (type === "step") {
      session.steps++;
      return { type: "observation", data: await environment.step(data) };
    }
    if (type === "state") return { type, data: environment.state() };
    if (type === "mcp" && environment.tools) {
      const tools = environment.tools.map((tool) =>
        typeof tool === "string" ? { name: tool, inputSchema: { type: "object" } } : tool,
      );
      return { type, data: { jsonrpc: "2.0", id: data.id, result: { tools } } };
    }
    if (type === "validation_open" && environment.telemetry && data.token === process.env.OPENENV_VALIDATION_TOKEN) {
      return { type, data: { schema_version: 1, capability: "c".repeat(32) } };
    }
    if (type === "validation_read" && environment.telemetry) {
      const trajectory = { schema_version: 1, source: "openenv-server", records, complete: true, reason: null };
      return {
        type: "validation",
        data: environment.telemetry({
          schema_version: 1,
          seed,
          rubric: [],
          rubric_error: null,
          attribution: [],
          trajectory,
        }),
      };
    }
    return failure("UNKNOWN_TYPE", `Unknown message type: ${type}`);
  }

  socket.on("error", () => {});
  socket.on("message", async (text) => {
    const frame = JSON.parse(text);
    if (frame.type === "close") return socket.close();
    let reply;
    try {
      reply = (await environment.frame(frame, socket)) ?? (await answer(frame));
    } catch (error) {
      console.error(error.message);
      reply = failure(error.code ?? "EXECUTION_ERROR", error.message);
    }
    if (["reset", "step", "state"].includes(frame.type))
      records.push({ operation: frame.type, request: frame, response: structuredClone(reply) });
    socket.send(environment.serialize(reply));
  });
}

const shared = createEnvironment({});
const server = createServer(async (request, response) => {
  let text = "";
  for await (const chunk of request) text += chunk;
  const builtIn = {
    "/health": { status: "healthy" },
    "/schema": shared.schema,
    "/metadata": { name: "sums", description: "Add two numbers" },
  };
  const body = (await shared.http(request.url, text ? JSON.parse(text) : undefined, response)) ?? builtIn[request.url];
  if (response.headersSent) return;
  response.writeHead(body === undefined ? 404 : 200, { "content-type": "application/json" });
  response.end(JSON.stringify(body ?? { detail: "Not Found" }));
});

if (shared.maxSessions > 0) {
  const sockets = new WebSocketServer({ server, path: "/ws" });
  sockets.on("connection", (socket) => {
    if (sockets.clients.size <= shared.maxSessions) return serveSession(socket);
    socket.on("error", () => {});
    socket.send(JSON.stringify(failure("CAPACITY_REACHED", "Server at capacity")));
    socket.close();
  });
}
server.listen(Number(process.env.PORT ?? shared.port), process.env.HOST ?? "0.0.0.0");
