import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import Docker from "dockerode";
import { execa } from "execa";
import { peer } from "../peers.js";

export const docker = new Docker();

export const openssl = peer("openssl", () => spawnSync("openssl", ["version"]).status === 0);

/** A self-signed certificate for loopback and for these names. */
export async function certificateIn(folder, names = []) {
  const [keyFile, certFile] = [join(folder, "tls.key"), join(folder, "tls.crt")];
  const subjects = ["IP:127.0.0.1", ...names.map((name) => `DNS:${name}`)].join(",");
  await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test
    -addext subjectAltName=${subjects} -keyout ${keyFile} -out ${certFile}`;
  return { keyFile, certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) };
}

export async function listenOnLoopback(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Starts a command in a container. `exited` follows the last of its output. */
export async function execIn(container, options) {
  const exec = await container.exec({ AttachStdin: true, AttachStdout: true, AttachStderr: true, ...options });
  const socket = await exec.start({ hijack: true, stdin: true });
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  docker.modem.demuxStream(socket, stdout, stderr);
  socket.on("error", () => {});
  const exited = new Promise((resolve) => socket.on("end", resolve).on("close", resolve)).then(async () => {
    await Promise.all([stdout, stderr].map((stream) => once(stream.end().resume(), "end")));
    return (await exec.inspect().catch(() => undefined))?.ExitCode ?? 137;
  });
  return { stdin: socket, stdout, stderr, exited };
}

export const removeContainer = (container) => container.remove({ force: true, v: true }).catch(() => {});
