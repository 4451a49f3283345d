import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Container, ContainerCreateOptions } from "dockerode";
import { LABELS } from "../ownership.js";
import type { SandboxRecord } from "../provider.js";
import { type Engine, statusOf, tolerate } from "./engine.js";
import { readFrames } from "./frames.js";

const REMOVAL_ATTEMPTS = 100;

/** Takes no signal: a request that is dropped may still make a container, after we have looked for it. */
export function createContainer({ api }: Engine, name: string, settings: ContainerCreateOptions): Promise<Container> {
  // Given plainly, the settings would be copied into the URL, environment and all.
  return api.createContainer({ _query: { name }, _body: settings } as ContainerCreateOptions);
}

/** The standard streams of a container that is about to start. */
export function attach({ api }: Engine, { id }: Container): Promise<Duplex> {
  const request = {
    path: `/containers/${id}/attach?`,
    method: "POST",
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    // Any other body would end up in the container's input.
    file: Buffer.alloc(0),
    hijack: true,
    isStream: true,
    statusCodes: { 200: true },
  };
  return new Promise((resolve, reject) => {
    api.modem.dial(request, (error, stream) => (error ? reject(error) : resolve(stream as Duplex)));
  });
}

export async function readLogs(container: Container, lines: number): Promise<string> {
  const framed = await container.logs({ stdout: true, stderr: true, tail: lines });
  const parts: Buffer[] = [];
  for await (const { payload } of readFrames(Buffer.isBuffer(framed) ? [framed] : [])) parts.push(payload);
  return Buffer.concat(parts).toString();
}

export async function removeContainer(container: Container): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await container.remove({ force: true, v: true }).catch(tolerate(404));
    } catch (error) {
      // A conflict means that a removal is under way; it is over when the container is unknown.
      if (statusOf(error) !== 409 || attempt === REMOVAL_ATTEMPTS) throw error;
      await sleep(100);
    }
  }
}

async function labelled({ api }: Engine, label: string) {
  const filters = { label: [label] };
  const [containers, { Volumes }] = await Promise.all([
    api.listContainers({ all: true, filters }),
    api.listVolumes({ filters }),
  ]);
  // An image committed from a sandbox hands its labels on to containers that are not ours.
  const ours = containers.filter(({ Names, Labels }) =>
    Names.some((name) => name.startsWith(`/${Labels[LABELS.sandbox]}`)),
  );
  return { containers: ours, volumes: Volumes ?? [] };
}

/** Removes all that carries a sandbox's id: its container, sidecars and volumes. */
export async function removeSandbox(engine: Engine, id: string): Promise<void> {
  const { containers, volumes } = await labelled(engine, `${LABELS.sandbox}=${id}`);
  await Promise.all(containers.map(({ Id }) => removeContainer(engine.api.getContainer(Id))));
  await Promise.all(volumes.map(({ Name }) => engine.api.getVolume(Name).remove().catch(tolerate(404))));
}

/** One record for each sandbox of which any part is left. */
export async function sandboxRecords(engine: Engine): Promise<SandboxRecord[]> {
  const { containers, volumes } = await labelled(engine, LABELS.sandbox);
  const records = new Map<string, SandboxRecord>();
  const add = (labels: Record<string, string>, image: string, createdAt: Date, isMain: boolean): void => {
    const id = labels[LABELS.sandbox] ?? "";
    if (isMain || !records.has(id)) records.set(id, { id, image, createdAt, labels });
  };
  for (const { Labels, Image, Created, Names } of containers) {
    add(Labels, Image, new Date(Created * 1000), Names.includes(`/${Labels[LABELS.sandbox]}`));
  }
  for (const volume of volumes) {
    add(volume.Labels, "", new Date((volume as { CreatedAt?: string }).CreatedAt ?? 0), false);
  }
  return [...records.values()];
}
