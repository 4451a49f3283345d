import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { FILE_ROUTES, store } from "./file-routes.js";
import { LOGIN_ROUTES } from "./login-routes.js";
import { canWrite, GLOBAL_ROUTES, REPO_ROUTES } from "./repo-routes.js";
import { SPACE_ROUTES } from "./space-routes.js";
import { SpaceRuntime } from "./space-runtime.js";
import { Refusal, Repo } from "./store.js";

const account = (name, details) => ({ name, role: "write", orgs: [], isPro: true, canPay: true, ...details });

export const TOKENS = { author: "hf_author", reader: "hf_reader", free: "hf_free", other: "hf_other" };
const accounts = () => ({
  [TOKENS.author]: account("author", { orgs: ["lab"] }),
  [TOKENS.reader]: account("author", { role: "read" }),
  [TOKENS.free]: account("free", { isPro: false, canPay: false }),
  [TOKENS.other]: account("other"),
});

const REPO_PATH = /^(?:\/api)?\/(space|dataset)s\/([^/]+\/[^/]+?)((?:\.git)?\/.*)?$/;

const userOf = (hub, request) => hub.users[request.headers.authorization?.replace("Bearer ", "")];
const canRead = (user, repo) => !repo.private || canWrite(user && { ...user, role: "write" }, repo.id);

function match(routes, method, path) {
  for (const [verb, pattern, access, handler] of routes) {
    const found = verb === (method === "HEAD" ? "GET" : method) && pattern.exec(path);
    if (found) return { access, handler, params: found.slice(1).map((part) => part && decodeURIComponent(part)) };
  }
  return undefined;
}

async function route(call) {
  const { hub, request, url } = call;
  const user = userOf(hub, request);
  const body = await text(request);
  if (request.headers.authorization && !user) throw new Refusal(401, "Invalid credentials in Authorization header");
  const json = /[/+]json/.test(request.headers["content-type"]) ? JSON.parse(body) : undefined;
  const global = match([...GLOBAL_ROUTES, ...LOGIN_ROUTES], request.method, url.pathname);
  if (global) return global.handler({ ...call, user, json, body, params: global.params });

  const [, type, id, rest = ""] = REPO_PATH.exec(url.pathname) ?? [];
  const found =
    id && match([...REPO_ROUTES, ...FILE_ROUTES, ...(type === "space" ? SPACE_ROUTES : [])], request.method, rest);
  if (!found) throw new Refusal(404, `No route ${request.method} ${url.pathname}`);
  const repo = hub.repo(id, type);
  if (!repo || !canRead(user, repo)) {
    throw new Refusal(user ? 404 : 401, "Repository not found", { headers: { "x-error-code": "RepoNotFound" } });
  }
  // Anyone who may write somewhere may propose a pull request; an LFS batch for one names no branch.
  const isProposal = found.access === "propose" && (url.searchParams.has("create_pr") || (json?.objects && !json.ref));
  if (found.access !== "read" && !(isProposal ? user?.role === "write" : canWrite(user, id))) {
    throw new Refusal(user ? 403 : 401, "You don't have write access to this repository");
  }
  return found.handler({ ...call, user, json, body, repo, params: found.params });
}

function answer(response, status, body, headers = {}) {
  if (response.headersSent) return;
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** A strict stand-in for the Hugging Face Hub, on loopback: Spaces and datasets, LFS, stages and logs. */
class StandInHub {
  /** Every request, as `METHOD /path`; those to the object store as `PUT storage`. */
  requests = [];
  /** Entries in a page of a listing. */
  pageSize = 1000;
  /** Larger LFS objects go in parts of this size. */
  partSize = Number.POSITIVE_INFINITY;
  logsStayOpen = true;
  /** A commit of more files runs out of time. */
  filesPerCommit = 1000;
  /** How many looks after a change still show the deployment before it. */
  staleLooks = 2;
  /** Whether a commit of README.md alone starts a build. What the Hub does is not known. */
  buildsForCard = true;
  /** The accounts, by token. Deleting one makes its token expire. */
  users = accounts();
  /**
   * Sees each request's line and number, and may return a fault: `{ status, error, headers }` answers so, and
   * `{ drop: true }` cuts the connection. With `carryOut: true` the request takes effect first.
   */
  intercept = () => undefined;
  /**
   * Builds and starts a Space from `{ files, port, variables, secrets }`. Returns the `url` of a running server, or a
   * `buildError` or `runError`, and optionally the lines of `buildLog` and `runLog`.
   */
  deploy = () => ({});
  objects = new Map();
  uploads = new Map();
  #repos = new Map();
  #servers = [];
  #sockets = new Set();

  async start() {
    this.url = await this.#listen(createServer((request, response) => this.#handle(request, response, route)));
    this.storageUrl = await this.#listen(createServer((request, response) => this.#handle(request, response, store)));
    /** For a child process: this Hub, the author's token, and none of the machine's own settings. */
    this.env = {
      HF_ENDPOINT: this.url,
      HF_TOKEN: TOKENS.author,
      HF_HOME: mkdtempSync(join(tmpdir(), "openenv-test-hub-")),
      HF_TOKEN_PATH: undefined,
      HF_OIDC_RESOURCE: undefined,
      HUGGING_FACE_HUB_TOKEN: undefined,
    };
    return this;
  }

  repo(id, type = "space") {
    return this.#repos.get(`${type} ${id}`);
  }

  /** Creates a repository with the files that the Hub seeds. */
  async addRepo(
    id,
    {
      type = "space",
      sdk = "docker",
      private: isPrivate = false,
      visibility = isPrivate ? "private" : "public",
      hash = "sha1",
    } = {},
  ) {
    const repo = new Repo(type, id, visibility, hash);
    repo.write({ ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" });
    if (type === "space") {
      repo.commits = [repo.write({ "README.md": `---\ntitle: New\nsdk: ${sdk}\n---\n` })];
      repo.runtime = new SpaceRuntime(this, repo);
      repo.host = await this.#listen(gateway(this, repo));
    }
    this.#repos.set(`${type} ${id}`, repo);
    return repo;
  }

  async #handle(request, response, handler) {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const line = `${request.method} ${handler === store ? "storage" : url.pathname}`;
    const fault = await this.intercept(line, this.requests.push(line) - 1);
    try {
      // A log stream writes its own answer, and has no effect to carry out.
      const isCarriedOut = !fault || (fault.carryOut && !line.includes("/logs/"));
      const result = isCarriedOut ? await handler({ hub: this, request, response, url }) : await text(request);
      if (!fault) answer(response, 200, result);
      else if (fault.drop) request.socket.destroy();
      else answer(response, fault.status, { error: fault.error ?? "Injected fault" }, fault.headers);
    } catch (error) {
      if (error instanceof Refusal) answer(response, error.status, error.body, error.headers);
      else answer(response, 400, { error: `Malformed request: ${error.stack}` });
    }
  }

  async #listen(server) {
    this.#servers.push(server);
    server.on("connection", (socket) => this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket))));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${server.address().port}`;
  }

  async [Symbol.asyncDispose]() {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
    rmSync(this.env.HF_HOME, { recursive: true, force: true });
  }
}

/** A Space's own address. It leads to the deployed server, and shows a private one to nobody but its owners. */
function gateway(hub, repo) {
  const admits = (request) => repo.visibility === "protected" || canRead(userOf(hub, request), repo);
  const refusalOf = (request) => (!admits(request) ? 404 : repo.runtime.backend ? undefined : 503);
  return createServer((request, response) => {
    const status = refusalOf(request);
    if (status) return response.writeHead(status, { "content-type": "text/html" }).end("<h1>Not here</h1>");
    const { method, headers } = request;
    const onward = httpRequest(repo.runtime.backend + request.url, { method, headers, agent: false }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on("error", () => answer(response, 502, {})));
  }).on("upgrade", (request, socket) => {
    const status = refusalOf(request);
    if (status) return socket.end(`HTTP/1.1 ${status} Not here\r\n\r\n`);
    const { hostname, port } = new URL(repo.runtime.backend);
    const onward = connect(Number(port), hostname).on("error", () => socket.destroy());
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    onward.write(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    socket.on("error", () => {}).on("close", () => onward.destroy());
    socket.pipe(onward).pipe(socket);
  });
}

/** Use it with `await using`. `settings` replaces any of the stand-in's public fields. */
export const startHub = (settings = {}) => Object.assign(new StandInHub(), settings).start();
