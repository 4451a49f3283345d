import { once } from "node:events";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { WebSocketServer } from "ws";
import { SocketSession } from "../../src/play/session/ws.js";

let now = 0;
beforeEach(() => void vi.spyOn(performance, "now").mockImplementation(() => now));
afterEach(() => vi.restoreAllMocks());

async function serverNamed(name) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) =>
    socket.on("message", () => socket.send(JSON.stringify({ type: "state", data: { name } }))),
  );
  onTestFinished(() => server.close());
  await once(server, "listening");
  return server;
}

async function routes() {
  const [proxy, container] = [await serverNamed("proxy"), await serverNamed("container")];
  const direct = { host: "127.0.0.1", port: container.address().port };
  const answerer = async () => {
    await using session = await SocketSession.open(`http://127.0.0.1:${proxy.address().port}`, {
      timeoutMs: 60_000,
      direct,
    });
    return JSON.stringify(await session.request({ type: "state" }, "state")).match(/proxy|container/)[0];
  };
  return { answerer, container };
}

it("goes to a container's own address only just after it has answered", async () => {
  const { answerer } = await routes();
  expect([await answerer(), await answerer()]).toEqual(["proxy", "container"]);
  now += 1000;
  expect(await answerer()).toBe("proxy");
});

it("falls back on the published port when the container's address refuses", async () => {
  const { answerer, container } = await routes();
  await new Promise((resolve) => container.close(resolve));
  expect([await answerer(), await answerer()]).toEqual(["proxy", "proxy"]);
});
