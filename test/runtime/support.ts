import { once } from "node:events";
import { expect, onTestFinished, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { serve } from "../../src/runtime/index.js";

/** A server for this test alone. `lines` is its log. */
export async function start(environment, options = {}) {
  const lines = [];
  const log = (line) => lines.push(line);
  const server = await serve(environment, { port: 0, host: "127.0.0.1", handleSignals: false, log, ...options });
  onTestFinished(() => server.close());
  return Object.assign(server, { lines });
}

export const eventually = (assertion) => vi.waitFor(assertion, { timeout: 60_000, interval: 10 });

export const sessionsFallTo = (server, count) => eventually(() => expect(server.activeSessions).toBe(count));

/** A bare socket, for frames that our client would not send. */
export async function rawSocket(url, options = {}) {
  const socket = new WebSocket(url.replace("http", "ws"), options);
  const frames = [];
  const readers = [];
  socket.on("message", (data) => (readers.shift() ?? frames.push.bind(frames))(JSON.parse(String(data))));
  const closed = new Promise((resolve) => socket.on("close", resolve));
  await once(socket, "open");
  socket.on("error", () => {});
  onTestFinished(() => socket.terminate());
  const next = () =>
    frames.length > 0 ? Promise.resolve(frames.shift()) : new Promise((resolve) => readers.push(resolve));
  const ask = (frame) => {
    socket.send(typeof frame === "string" || Buffer.isBuffer(frame) ? frame : JSON.stringify(frame));
    return next();
  };
  return { socket, next, ask, closed };
}

export async function post(url, body, headers = {}) {
  const raw = body === undefined || typeof body === "string" || Buffer.isBuffer(body);
  const response = await fetch(url, { method: "POST", headers, body: raw ? body : JSON.stringify(body) });
  const text = await response.text();
  return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
}

export const getJson = async (url) => (await fetch(url)).json();

export const rpc = async (server, method, params = {}) =>
  (await post(`${server.url}/mcp`, { jsonrpc: "2.0", id: 1, method, params })).body;

/** A server that is not ours. `onFrame` gets each frame and a function that replies. */
export async function mockServer(onFrame, options = {}) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, ...options });
  server.on("connection", (socket) =>
    socket.on("message", (data) => {
      const frame = JSON.parse(String(data));
      if (frame.type === "close") socket.close();
      else onFrame(frame, (reply) => socket.send(typeof reply === "string" ? reply : JSON.stringify(reply)));
    }),
  );
  await once(server, "listening");
  onTestFinished(() => {
    for (const client of server.clients) client.terminate();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, clients: server.clients };
}

/** A promise, with the function that resolves it. */
export function latch() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
