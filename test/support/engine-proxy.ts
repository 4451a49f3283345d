import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { findEndpoint, socketPathOf } from "../../src/sandbox/docker/endpoint.js";
import { folderWith } from "./folders.js";

/**
 * The real engine, made to behave as another does, on a socket that only this user can open.
 * - `edits` are pairs of a pattern for `METHOD /path` and a function that changes the JSON of the reply.
 * - `refuses` is a pattern for requests that get a 500.
 * - `carry` joins the two ends of a hijacked stream.
 */
export async function engineProxy({ edits = [], refuses, carry = (client, engine) => client.pipe(engine) } = {}) {
  const socketPath = socketPathOf(await findEndpoint());
  const path = join(folderWith(), "proxy.sock");
  const [requests, sockets] = [[], []];
  const keep = (socket) => sockets.push(socket.on("error", () => {}));
  const lineOf = ({ method, url }) => `${method} ${url.replace(/^\/v[\d.]+/, "")}`;

  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    const line = lineOf(request);
    requests.push(line);
    if (refuses?.test(line)) {
      return response.writeHead(500, { "content-type": "application/json" }).end('{"message": "something broke"}');
    }
    const [, edit] = edits.find(([pattern]) => pattern.test(line)) ?? [];
    const onward = httpRequest({ socketPath, method, path: url, headers, agent: false }, async (reply) => {
      if (!edit || reply.statusCode !== 200) return reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      const body = await json(reply);
      edit(body);
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
    });
    request.pipe(onward.on("socket", keep).on("error", () => response.destroy()));
  });
  server.on("connection", keep).on("upgrade", (request, client, head) => {
    requests.push(lineOf(request));
    const engine = connect({ path: socketPath, allowHalfOpen: true });
    keep(engine);
    const headers = request.rawHeaders.map((word, index) => word + (index % 2 ? "\r\n" : ": "));
    engine.write(`${request.method} ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    engine.write(head);
    engine.pipe(client);
    carry(client, engine);
  });
  await once(server.listen(path), "listening");
  const close = () => [server.close(), ...sockets.map((socket) => socket.destroy())];
  return { path, host: `unix://${path}`, requests, close, [Symbol.dispose]: close };
}
