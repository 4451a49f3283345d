// A stand-in for Novita, written from what its SDK sends and expects. Sandboxes are containers of the test engine.
import "./loopback-tls.mjs";
import { randomBytes } from "node:crypto";
import { createServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { folderWith } from "../folders.js";
import { REGISTRY } from "../peers.js";
import { certificateIn, docker, listenOnLoopback, removeContainer } from "./engine.js";
import { buildOnEngine, NOVITA_REGISTRY } from "./novita-builder.js";
import { COMMAND_PORT, proxyRequest, proxyUpgrade, reply, serveCommands } from "./novita-machine.js";

const DOMAIN = "novita.test";
const [HUB, HUB_LOGIN] = ["registry-1.docker.io", "auth.docker.io"];
const PAGE_SIZE = 2;
const newId = () => randomBytes(10).toString("hex");

const NewTemplate = z.strictObject({
  name: z.string().regex(/^[a-z0-9_-]+$/),
  cpuCount: z.int().min(1).max(8),
  memoryMB: z.int().min(512).max(8192).multipleOf(512),
});
const NewSandbox = z.strictObject({
  templateID: z.string(),
  timeout: z
    .int()
    .min(1)
    .max(24 * 3600),
  metadata: z.record(z.string(), z.string()).default({}),
  secure: z.literal(true),
  allow_internet_access: z.boolean(),
  autoPause: z.literal(false).optional(),
});

function refuse(code, message) {
  throw Object.assign(new Error(message), { refusal: { code, message } });
}

/** Asked anew each time, since the engine gives a stopped container's address to the next one that starts. */
async function addressOf(machine) {
  const details = await machine?.container.inspect().catch(() => undefined);
  return Object.values(details?.NetworkSettings.Networks ?? {})[0]?.IPAddress || refuse(502, "the sandbox has ended");
}

export async function startNovita() {
  const certificate = await certificateIn(folderWith(), [`*.${DOMAIN}`, HUB, HUB_LOGIN]);
  const offline = await docker.createNetwork({ Name: `openenv-test-${newId()}`, Internal: true });
  const removals = [];
  const key = `sk_${newId()}`;
  const [templates, uploads, machines] = [new Map(), new Map(), new Map()];
  /** `failures` are used up one a request: `{ route, code, message }`, with `after` to fail once the work is done. */
  const state = { builds: 0, failures: [] };

  const template = (name) =>
    [...templates.values()].find((one) => [one.name, one.templateID].includes(name)) ?? refuse(404, "no such template");
  const machine = (id) => machines.get(id) ?? refuse(404, "no such sandbox");
  const describe = ({ sandboxID, templateID, metadata, startedAt }) => ({ sandboxID, templateID, metadata, startedAt });

  async function kill(id) {
    const { container, timer } = machine(id);
    machines.delete(id);
    clearTimeout(timer);
    removals.push(removeContainer(container));
    await removals.at(-1);
  }

  async function createMachine(body) {
    const { templateID, timeout, metadata, allow_internet_access } = NewSandbox.parse(body);
    const { image = refuse(404, "the template is not ready"), memoryMB } = template(templateID);
    const container = await docker.createContainer({
      Image: image,
      User: "root",
      Entrypoint: ["sleep", "infinity"],
      HostConfig: {
        Init: true,
        Memory: memoryMB * 2 ** 20,
        NetworkMode: allow_internet_access ? "bridge" : offline.id,
      },
    });
    await container.start();
    const [sandboxID, token] = [newId(), newId()];
    const timer = setTimeout(() => kill(sandboxID), timeout * 1000);
    const startedAt = new Date();
    machines.set(sandboxID, {
      sandboxID,
      templateID,
      metadata,
      startedAt,
      container,
      token,
      timer,
      commands: [],
    });
    return { sandboxID, envdVersion: "0.5.7", envdAccessToken: token, domain: DOMAIN };
  }

  const routes = {
    "GET /templates/aliases/*": ([name]) => ({ templateID: template(name).templateID }),
    "POST /v3/templates"(_, body) {
      const made = { ...NewTemplate.parse(body), templateID: newId(), buildID: newId(), log: [] };
      templates.set(made.name, made);
      return { templateID: made.templateID, buildID: made.buildID, tags: [] };
    },
    "GET /templates/*/files/*": ([, hash]) => ({ present: uploads.has(hash), url: `https://files.${DOMAIN}/${hash}` }),
    "POST /v2/templates/*/builds/*"([id], { fromImage, fromTemplate, steps, startCmd }) {
      if (startCmd) refuse(400, "the stand-in starts nothing");
      const [made, base] = [template(id), fromImage ?? template(fromTemplate).image];
      state.builds++;
      if (steps.length === 0) made.image = base;
      else {
        buildOnEngine(base, steps, uploads).then(
          (result) => Object.assign(made, result),
          ({ message }) => Object.assign(made, { reason: { message } }),
        );
      }
    },
    "GET /templates/*/builds/*/status"([id], _, query) {
      const { log, image, reason } = template(id);
      const logEntries = log.slice(Number(query.get("logsOffset"))).map((message) => ({ level: "info", message }));
      return { status: image ? "ready" : reason ? "error" : "building", logEntries, logs: [], reason };
    },
    "DELETE /templates/*": ([id]) => void templates.delete(template(id).name),
    "POST /sandboxes": (_, body) => createMachine(body),
    "GET /sandboxes/*": ([id]) => describe(machine(id)),
    "DELETE /sandboxes/*": ([id]) => kill(id),
    "GET /v2/sandboxes"(_, __, query, response) {
      const wanted = [...new URLSearchParams(query.get("metadata") ?? "")].map((pair) => pair.map(decodeURIComponent));
      const found = [...machines.values()].filter(({ metadata }) => wanted.every(([k, v]) => metadata[k] === v));
      const start = Number(query.get("nextToken"));
      if (found.length > start + PAGE_SIZE) response.setHeader("x-next-token", start + PAGE_SIZE);
      return found.slice(start, start + PAGE_SIZE).map(describe);
    },
  };

  async function serveApi(request, response) {
    if (request.headers["x-api-key"] !== key) refuse(401, "invalid API key");
    const { pathname, searchParams } = new URL(request.url, "https://api");
    const body = JSON.parse(String(await buffer(request)) || "{}");
    for (const [route, handle] of Object.entries(routes)) {
      const match = new RegExp(`^${route.replaceAll("*", "([^/]+)")}$`).exec(`${request.method} ${pathname}`);
      if (!match) continue;
      const failure = state.failures[0]?.route === route ? state.failures.shift() : undefined;
      const answer = failure && !failure.after ? undefined : await handle(match.slice(1), body, searchParams, response);
      if (failure) refuse(failure.code, failure.message);
      return reply(response, answer ? 200 : 204, answer);
    }
    refuse(404, "no such route");
  }

  function target({ headers }) {
    const [, port, id] = /^(\d+)-(\w+)\./.exec(headers.host) ?? [];
    return { port: Number(port), found: machines.get(id) };
  }

  async function serve(request, response) {
    const { host } = request.headers;
    if (host === `api.${DOMAIN}`) return serveApi(request, response);
    if (host === HUB_LOGIN) return reply(response, 200, {});
    if (host === HUB || host === NOVITA_REGISTRY) return proxyRequest(...REGISTRY.split(":"), request, response);
    if (host === `files.${DOMAIN}`) {
      if (!request.headers["content-length"]) refuse(501, "an upload needs a length");
      uploads.set(request.url.slice(1), await buffer(request));
      return reply(response, 200);
    }
    const { port, found = refuse(502, "the sandbox was not found") } = target(request);
    if (port === COMMAND_PORT) return serveCommands(found, request, response);
    proxyRequest(await addressOf(found), port, request, response);
  }

  const server = createServer(certificate, (request, response) => {
    serve(request, response).catch((error) => {
      const refusal = error.refusal ?? { code: error instanceof z.ZodError ? 400 : 500, message: error.message };
      if (response.headersSent) response.destroy();
      else reply(response, refusal.code, refusal);
    });
  }).on("upgrade", (request, socket) => {
    const { port, found } = target(request);
    socket.on("error", () => {});
    addressOf(found).then(
      (address) => proxyUpgrade(address, port, request, socket),
      () => socket.destroy(),
    );
  });

  return {
    state,
    templates,
    machines,
    offline,
    /** For this process and its children. */
    env: {
      NOVITA_API_KEY: key,
      NOVITA_DOMAIN: DOMAIN,
      NOVITA_API_URL: "",
      NOVITA_SANDBOX_URL: "",
      TEST_TLS_PORT: String(await listenOnLoopback(server)),
      TEST_TLS_CERTIFICATE: certificate.certFile,
      NODE_OPTIONS: `--import=${new URL("./loopback-tls.mjs", import.meta.url)}`,
    },
    async stop() {
      await Promise.all([...machines.keys()].map(kill));
      await Promise.all(removals);
      await offline.remove();
      server.close();
      server.closeAllConnections();
    },
  };
}
