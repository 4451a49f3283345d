// What answers for one of the stand-in's sandboxes: its command service, and the proxy to its ports.
import { request as httpRequest } from "node:http";
import { connect } from "node:net";
import { buffer, json } from "node:stream/consumers";
import { execIn } from "./engine.js";

export const COMMAND_PORT = 49983;

export function reply(response, status, body) {
  response.writeHead(status, { "content-type": "application/json" }).end(body && JSON.stringify(body));
}

/** One message of a Connect stream. */
function envelope(message, flags = 0) {
  const body = Buffer.from(JSON.stringify(message));
  const header = Buffer.of(flags, 0, 0, 0, 0);
  header.writeUInt32BE(body.length, 1);
  return Buffer.concat([header, body]);
}

async function start(machine, request, response) {
  const {
    process: { cmd, args, cwd },
    stdin,
  } = JSON.parse((await buffer(request)).subarray(5));
  const User = atob(request.headers.authorization?.replace("Basic ", "") ?? btoa("user")).replace(/:$/, "");
  // As at Novita, a command gets none of the image's variables.
  const Cmd = ["/usr/bin/env", "-i", "PATH=/usr/local/bin:/usr/bin:/bin", cmd, ...args];
  const command = await execIn(machine.container, { Cmd, User, WorkingDir: cwd });
  const pid = machine.commands.push(command);
  if (!stdin) command.stdin.end();
  const send = (event) => response.write(envelope({ event }));
  response.writeHead(200, { "content-type": "application/connect+json" });
  send({ start: { pid } });
  for (const name of ["stdout", "stderr"]) {
    command[name].on("data", (data) => send({ data: { [name]: data.toString("base64") } }));
  }
  send({ end: { exitCode: await command.exited, exited: true } });
  response.end(envelope({}, 2));
}

export async function serveCommands(machine, request, response) {
  if (request.url === "/health") return reply(response, 204);
  if (request.headers["x-access-token"] !== machine.token) return reply(response, 401, { code: "unauthenticated" });
  if (request.url === "/process.Process/Start") return start(machine, request, response);
  const { process: target, input } = await json(request);
  const { stdin } = machine.commands[target.pid - 1];
  if (request.url === "/process.Process/SendInput") stdin.write(Buffer.from(input.stdin, "base64"));
  else if (request.url === "/process.Process/CloseStdin") stdin.end();
  else return reply(response, 404, { code: "unimplemented" });
  reply(response, 200, {});
}

export function proxyRequest(host, port, request, response) {
  const { method, url: path, headers } = request;
  const upstream = httpRequest({ host, port, method, path, headers, agent: false }, (answer) => {
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  });
  request.pipe(upstream.on("error", () => response.headersSent || reply(response, 502, { code: 502 })));
}

export function proxyUpgrade(host, port, { method, url, headers }, socket) {
  const upstream = connect(port, host).on("error", () => socket.destroy());
  const lines = [`${method} ${url} HTTP/1.1`, ...Object.entries(headers).map((pair) => pair.join(": "))];
  upstream.write(`${lines.join("\r\n")}\r\n\r\n`);
  socket
    .on("close", () => upstream.destroy())
    .pipe(upstream)
    .pipe(socket);
}
