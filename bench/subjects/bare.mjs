// The floor: a JSON echo on `ws`, with a health route.
import { createServer } from "node:http";
import { WebSocketServer } from "ws";

const server = createServer((_, response) => response.end('{"status":"healthy"}'));
new WebSocketServer({ server }).on("connection", (socket) =>
  socket.on("message", (text) =>
    socket.send(
      JSON.stringify({ type: "observation", data: { observation: JSON.parse(text).data, reward: 0, done: false } }),
    ),
  ),
);
server.listen(Number(process.env.PORT), "127.0.0.1");
