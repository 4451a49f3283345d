// Stands in for the scheduler and a kubelet, which cannot run without changing the settings of their machine.

import { chmodSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { CoreV1Api, PatchStrategy, setHeaderOptions, Watch } from "@kubernetes/client-node";
import { execa } from "execa";
import { vi } from "vitest";
import { WebSocketServer } from "ws";
import { folderWith } from "../folders.js";
import { docker, execIn, listenOnLoopback, removeContainer } from "./engine.js";

const NODE = "test-node";
const MERGE = setHeaderOptions("Content-Type", PatchStrategy.MergePatch);
const UNITS = { "": 1, m: 1e-3, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

function quantity(text) {
  const [, number, unit] = /^([\d.]+)(.*)$/.exec(text);
  return number * UNITS[unit];
}

/** What a kubelet does to a command: `$$` is `$`, and `$(NAME)` is a variable that is set. */
const expand = (word, env) => word.replace(/\$\$|\$\((\w+)\)/g, (whole, name) => (name ? (env[name] ?? whole) : "$"));

function containerOptions({ spec }, secret) {
  const [{ image, command, args, env: variables = [], securityContext, resources, volumeMounts = [] }] =
    spec.containers;
  const read = (key) => Buffer.from(secret.data[key], "base64");
  const env = Object.fromEntries(
    variables.map(({ name, value, valueFrom }) => [name, value ?? read(valueFrom.secretKeyRef.key).toString()]),
  );
  const [Tmpfs, Binds] = [{}, []];
  for (const { name, mountPath, subPath } of volumeMounts) {
    const volume = spec.volumes.find((candidate) => candidate.name === name);
    if (volume.emptyDir) Tmpfs[mountPath] = `rw,exec,mode=1777,size=${quantity(volume.emptyDir.sizeLimit)}`;
    else {
      const { key, mode } = volume.secret.items.find(({ path }) => path === subPath);
      const file = join(folderWith({ [key]: read(key) }), key);
      chmodSync(file, mode);
      Binds.push(`${file}:${mountPath}:ro`);
    }
  }
  const { runAsUser, runAsGroup, capabilities, readOnlyRootFilesystem, allowPrivilegeEscalation } = securityContext;
  return {
    Image: image,
    Entrypoint: command?.map((word) => expand(word, env)),
    Cmd: args?.map((word) => expand(word, env)),
    Env: Object.entries(env).map((pair) => pair.join("=")),
    User: runAsUser === undefined ? undefined : `${runAsUser}:${runAsGroup}`,
    HostConfig: {
      Init: spec.shareProcessNamespace,
      ReadonlyRootfs: readOnlyRootFilesystem,
      CapDrop: capabilities?.drop,
      CapAdd: capabilities?.add,
      SecurityOpt: allowPrivilegeEscalation === false ? ["no-new-privileges"] : [],
      NanoCpus: Math.round(quantity(resources.limits.cpu) * 1e9),
      Memory: quantity(resources.limits.memory),
      MemorySwap: quantity(resources.limits.memory),
      Tmpfs,
      Binds,
    },
  };
}

async function serveExec(socket, container, query) {
  const send = (channel, data) => socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(data)]));
  socket.pause();
  const command = await execIn(container, { Cmd: query.getAll("command") });
  socket.on("message", (data) => (data[0] === 255 ? command.stdin.end() : command.stdin.write(data.subarray(1))));
  socket.resume();
  command.stdout.on("data", (data) => send(1, data));
  command.stderr.on("data", (data) => send(2, data));
  const code = await command.exited;
  const causes = [{ reason: "ExitCode", message: String(code) }];
  const failure = { status: "Failure", reason: "NonZeroExitCode", details: { causes } };
  send(3, JSON.stringify(code === 0 ? { status: "Success" } : failure));
  socket.close();
}

const addressOf = async (container) =>
  (await container.inspect()).NetworkSettings.Networks.bridge?.IPAddress || undefined;

async function servePortForward(socket, container, port) {
  // Asked each time: the engine gives an ended container's address to the next one.
  socket.pause();
  const host = await addressOf(container);
  if (!host) return socket.terminate();
  socket.resume();
  for (const channel of [0, 1]) socket.send(Buffer.of(channel, port & 255, port >> 8));
  const upstream = connect(port, host)
    .on("data", (data) => socket.send(Buffer.concat([Buffer.of(0), data])))
    .on("error", ({ message }) => socket.send(Buffer.from(`\u0001${message}`)))
    .on("close", () => socket.close());
  socket.on("message", (data) => upstream.write(data.subarray(1))).on("close", () => upstream.destroy());
}

export async function startTestNode(config, { key, cert }) {
  const core = config.makeApiClient(CoreV1Api);
  const pods = new Map();

  async function start(pod, entry) {
    const { name, namespace } = pod.metadata;
    const [{ image, name: containerName, resources }] = pod.spec.containers;
    const report = (status) => core.patchNamespacedPodStatus({ name, namespace, body: { status } }, MERGE);
    const statuses = (state) => [{ name: containerName, image, imageID: "", ready: false, restartCount: 0, state }];
    if (resources.limits["nvidia.com/gpu"]) {
      const message = "0/1 nodes are available: 1 Insufficient nvidia.com/gpu.";
      return report({ conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }] });
    }
    await core.createNamespacedPodBinding({ name, namespace, body: { metadata: { name }, target: { name: NODE } } });
    const usesSecret = JSON.stringify(pod.spec).includes('"secret');
    const readSecret = () => entry.deleted || core.readNamespacedSecret({ name, namespace });
    const secret = usesSecret && (await vi.waitFor(readSecret, { timeout: 60_000 }));
    const isPresent = await docker
      .getImage(image)
      .inspect()
      .catch(() => false);
    const pull = isPresent || (await execa("docker", ["pull", image], { reject: false }));
    if (pull.failed) {
      return report({ containerStatuses: statuses({ waiting: { reason: "ErrImagePull", message: pull.stderr } }) });
    }
    if (entry.deleted) return;
    entry.container = await docker.createContainer(containerOptions(pod, secret));
    try {
      await entry.container.start();
    } catch ({ message }) {
      const terminated = { exitCode: 128, reason: "StartError", message };
      return report({ phase: "Failed", containerStatuses: statuses({ terminated }) });
    }
    await report({
      phase: "Running",
      podIP: await addressOf(entry.container),
      containerStatuses: statuses({ running: {} }),
    });
    let reason: string | undefined;
    const deadline = setTimeout(() => {
      reason = "DeadlineExceeded";
      entry.container.kill().catch(() => {});
    }, pod.spec.activeDeadlineSeconds * 1000);
    entry.container
      .wait()
      .finally(() => clearTimeout(deadline))
      .then(async ({ StatusCode: exitCode }) => {
        const { OOMKilled } = (await entry.container.inspect()).State;
        const terminated = { exitCode, reason: OOMKilled ? "OOMKilled" : exitCode ? "Error" : "Completed" };
        await report({ phase: exitCode ? "Failed" : "Succeeded", reason, containerStatuses: statuses({ terminated }) });
      })
      .catch(() => {});
  }

  async function remove(name) {
    const entry = pods.get(name);
    if (!entry) return;
    entry.deleted = true;
    await entry.started;
    if (entry.container) await removeContainer(entry.container);
    pods.delete(name);
  }

  function route({ url }) {
    const { pathname, searchParams: query } = new URL(url, "https://node");
    const [, operation, , name] = pathname.split("/");
    return { operation, query, ...pods.get(name) };
  }

  const server = createServer({ key, cert }, async (request, response) => {
    const { container, query } = route(request);
    const tail = query.get("tailLines") ?? "all";
    const logs =
      container && (await execa("docker", ["logs", "--tail", tail, container.id], { all: true, reject: false }));
    response.writeHead(logs ? 200 : 404).end(logs?.all);
  });
  const handleProtocols = (offered) => ["v5.channel.k8s.io", "v4.channel.k8s.io"].find((name) => offered.has(name));
  const sockets = new WebSocketServer({ server, handleProtocols }).on("connection", (socket, request) => {
    const { operation, query, container } = route(request);
    socket.on("error", () => {});
    if (operation === "exec") serveExec(socket, container, query).catch(() => socket.terminate());
    else servePortForward(socket, container, Number(query.get("port"))).catch(() => socket.terminate());
  });
  const status = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: await listenOnLoopback(server) } },
  };
  await core.createNode({ body: { metadata: { name: NODE }, status } });

  function onEvent(type, pod) {
    if (type === "ERROR") return console.error(pod);
    const { name } = pod.metadata;
    if (type === "DELETED") remove(name);
    if (type !== "ADDED" || pod.spec.nodeName) return;
    const entry = {};
    pods.set(name, entry);
    // A pod that is deleted while it starts is gone from the API.
    entry.started = start(pod, entry).catch(
      (error) => [404, 409].includes(error.code) || entry.deleted || console.error(error),
    );
  }
  const watch = await new Watch(config).watch("/api/v1/pods", {}, onEvent, () => {});

  return {
    async stop() {
      watch.abort();
      await Promise.all([...pods.keys()].map(remove));
      for (const socket of sockets.clients) socket.terminate();
      server.close();
      server.closeAllConnections();
    },
  };
}
