import { isIPv6 } from "node:net";
import type { V1Pod } from "@kubernetes/client-node";
import type { ExitStatus, RunningCommand, SandboxSpec } from "../provider.js";
import { RemoteSandbox } from "../remote/remote-sandbox.js";
import { unlessGone } from "./api-errors.js";
import type { Cluster } from "./cluster.js";
import { CONTAINER } from "./manifests.js";
import { containerState, readPod } from "./startup.js";
import { execShell, forwardPort, type PodLink } from "./streams.js";

const LOG_LINES = 1000;

export async function deletePod(cluster: Cluster, name: string, hasSecret: boolean): Promise<void> {
  const { core, namespace } = cluster;
  await unlessGone(cluster, core.deleteNamespacedPod({ name, namespace, gracePeriodSeconds: 0 }, cluster.limited()));
  // The cluster would collect it too, but it counts against the quota until then.
  if (hasSecret) await unlessGone(cluster, core.deleteNamespacedSecret({ name, namespace }, cluster.limited()));
}

export class PodSandbox extends RemoteSandbox {
  url: string | undefined;
  hasSecret = false;
  readonly #link: PodLink;
  #refusal: Error | undefined;

  constructor(
    private readonly cluster: Cluster,
    readonly id: string,
    profile: SandboxSpec["profile"],
  ) {
    super(profile);
    this.#link = { cluster, name: id, signal: this.stopped.signal };
  }

  async expose({ status: { podIP } = {} }: V1Pod, port: number): Promise<void> {
    if (this.cluster.reachesPods && podIP) this.url = `http://${isIPv6(podIP) ? `[${podIP}]` : podIP}:${port}`;
    else {
      this.url = await forwardPort(this.#link, port, (error) => {
        this.#refusal = error;
      });
    }
  }

  protected shell(script: string): Promise<RunningCommand> {
    return execShell(this.#link, script);
  }

  async logs(): Promise<string> {
    const { core, namespace } = this.cluster;
    const request = { name: this.id, namespace, container: CONTAINER, tailLines: LOG_LINES };
    return (await unlessGone(this.cluster, core.readNamespacedPodLog(request, this.cluster.limited()))) ?? "";
  }

  async exitStatus(): Promise<ExitStatus | undefined> {
    // Otherwise a forward that is not allowed would look like a server that never answers.
    if (this.#refusal?.name === "ProviderUnavailable" && !this.stopped.signal.aborted) throw this.#refusal;
    const pod = await readPod(this.cluster, this.id);
    const ending = pod && containerState(pod)?.terminated;
    if (pod?.status?.phase === "Running" && !ending) return undefined;
    return { exitCode: ending?.exitCode ?? null, outOfMemory: ending?.reason === "OOMKilled" };
  }

  protected destroy(): Promise<void> {
    return deletePod(this.cluster, this.id, this.hasSecret);
  }
}
