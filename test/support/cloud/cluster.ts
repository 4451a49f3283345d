import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:net";
import { join } from "node:path";
import { CoreV1Api, KubeConfig, loadYaml, RbacAuthorizationV1Api } from "@kubernetes/client-node";
import { execa } from "execa";
import { vi } from "vitest";
import { folderWith, writeFiles } from "../folders.js";
import { peer } from "../peers.js";
import { documentedBlock } from "./documented.js";
import { certificateIn, listenOnLoopback } from "./engine.js";
import { startTestNode } from "./test-node.js";

export const kubernetes = peer("kube-apiserver and etcd in TEST_KUBERNETES", () => process.env.TEST_KUBERNETES);

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map(listenOnLoopback));
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

function run(program, flags) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  return execa(join(process.env.TEST_KUBERNETES, program), args, { reject: false, killSignal: "SIGKILL" });
}

/** A real API server and etcd on loopback, and a test node that runs their pods on the Docker engine. */
export async function startCluster() {
  const tokens = { admin: randomUUID(), developer: randomUUID() };
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const folder = folderWith({
    "tokens.csv": `${tokens.admin},admin,1,system:masters\n${tokens.developer},developer,2\n`,
    "accounts.key": privateKey.export({ type: "sec1", format: "pem" }),
  });
  const certificate = await certificateIn(folder);
  const [etcd, etcdPeer, api] = (await freePorts(3)).map((port) => new URL(`http://127.0.0.1:${port}`));
  const processes = [
    run("etcd", {
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": etcd.origin,
      "advertise-client-urls": etcd.origin,
      "listen-peer-urls": etcdPeer.origin,
      "initial-advertise-peer-urls": etcdPeer.origin,
      "initial-cluster": `default=${etcdPeer.origin}`,
    }),
    run("kube-apiserver", {
      "etcd-servers": etcd.origin,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": api.port,
      "watch-cache": false,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": "10.96.0.0/24",
      "tls-cert-file": certificate.certFile,
      "tls-private-key-file": certificate.keyFile,
      "token-auth-file": join(folder, "tokens.csv"),
      "authorization-mode": "RBAC",
      "service-account-issuer": "openenv-test",
      "service-account-key-file": join(folder, "accounts.key"),
      "service-account-signing-key-file": join(folder, "accounts.key"),
      // The test node speaks WebSocket and not SPDY, so streams pass through untranslated.
      "feature-gates": "TranslateStreamCloseWebsocketRequests=false",
    }),
  ];

  function kubeconfig({ token = tokens.developer, namespace = "default" }) {
    const cluster = { server: `https://${api.host}`, "certificate-authority": certificate.certFile };
    const name = `kubeconfig-${randomUUID()}`;
    writeFiles(folder, {
      [name]: JSON.stringify({
        clusters: [{ name: "test", cluster }],
        users: [{ name: "test", user: { token } }],
        contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
        "current-context": "test",
      }),
    });
    return join(folder, name);
  }

  const admin = new KubeConfig();
  admin.loadFromFile(kubeconfig({ token: tokens.admin }));
  const core = admin.makeApiClient(CoreV1Api);
  const rbac = admin.makeApiClient(RbacAuthorizationV1Api);
  await Promise.race([
    vi.waitFor(() => core.readNamespace({ name: "default" }), { timeout: 240_000, interval: 500 }),
    ...processes.map(async (child) => Promise.reject(new Error((await child).stderr.slice(-2000)))),
  ]);
  const node = await startTestNode(admin, certificate);

  return {
    core,
    node,
    kubeconfig,
    /** Makes a namespace where the developer has only the documented role. Returns their kubeconfig. */
    async namespace(namespace, podSecurity = "baseline") {
      const labels = { "pod-security.kubernetes.io/enforce": podSecurity };
      await core.createNamespace({ body: { metadata: { name: namespace, labels } } });
      await core.createNamespacedServiceAccount({ namespace, body: { metadata: { name: "default" } } });
      const role = await rbac.createNamespacedRole({ namespace, body: loadYaml(documentedBlock("kind: Role")) });
      const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: role.metadata.name };
      const subjects = [{ kind: "User", name: "developer" }];
      await rbac.createNamespacedRoleBinding({
        namespace,
        body: { metadata: { name: "developer" }, roleRef, subjects },
      });
      const file = kubeconfig({ namespace });
      const developer = new KubeConfig();
      developer.loadFromFile(file);
      await vi.waitFor(() => developer.makeApiClient(CoreV1Api).listNamespacedPod({ namespace }), { timeout: 60_000 });
      return file;
    },
    async stop() {
      await node.stop();
      for (const child of processes) child.kill();
      await Promise.all(processes);
    },
  };
}
