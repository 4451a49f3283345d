import type { V1Pod, V1Secret, V1SecurityContext, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import { UnsupportedSpec } from "../../support/faults.js";
import { formatBytes } from "../../support/text.js";
import { LABELS, lifetimeSeconds, sandboxLabels } from "../ownership.js";
import { MIB, SERVED_ENV, SERVED_USER, sharedMemoryMb, TASK_CAPABILITIES } from "../profiles.js";
import type { SandboxSpec } from "../provider.js";

/** Holds all of a sandbox's labels as JSON, since Kubernetes labels take only short, plain values. */
export const LABELS_ANNOTATION = "org.openenv.labels";
export const CONTAINER = "sandbox";

const SERVED_ID = Number.parseInt(SERVED_USER, 10);
const SECURITY = {
  served: {
    runAsNonRoot: true,
    runAsUser: SERVED_ID,
    runAsGroup: SERVED_ID,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
  },
  task: { capabilities: { drop: ["ALL"], add: TASK_CAPABILITIES } },
} satisfies Record<SandboxSpec["profile"], V1SecurityContext>;

const kibibytes = (mebibytes: number): string => `${Math.max(Math.floor(mebibytes * 1024), 4)}Ki`;

/** The kubelet would expand `$(NAME)`, and reads `$$` as `$`. */
const literal = (word: string): string => word.replaceAll("$", () => "$$");

/** Variables and files travel in a Secret, where those who may only read pods cannot see them. */
function secretData({ env = {}, files = [] }: SandboxSpec): [string, Buffer][] {
  return [
    ...Object.values(env).map((value, index): [string, Buffer] => [`env-${index}`, Buffer.from(value)]),
    ...files.map(({ content }, index): [string, Buffer] => [`file-${index}`, Buffer.from(content)]),
  ];
}

export function refuseUnsupported(spec: SandboxSpec): void {
  if (spec.network.mode !== "public") {
    throw new UnsupportedSpec(`The kubernetes provider cannot enforce the network mode ${spec.network.mode}.`, {
      fix: "Use the docker provider. A cluster accepts a NetworkPolicy even when nothing enforces it.",
    });
  }
  const bytes = secretData(spec).reduce((sum, [, value]) => sum + value.length, 0);
  if (bytes > MIB) {
    throw new UnsupportedSpec(`A pod can start with 1 MiB of files and variables, not ${formatBytes(bytes)}.`, {
      fix: "Build large files into the image.",
    });
  }
}

function storage(id: string, { profile, resources: { diskMb }, files = [] }: SandboxSpec) {
  const volumes: V1Volume[] = [];
  const mounts: V1VolumeMount[] = [];
  if (profile === "served") {
    const shared = sharedMemoryMb(diskMb);
    for (const [name, mountPath, size] of [
      ["tmp", "/tmp", diskMb - shared],
      ["shm", "/dev/shm", shared],
    ] as const) {
      volumes.push({ name, emptyDir: { medium: "Memory", sizeLimit: kibibytes(size) } });
      mounts.push({ name, mountPath });
    }
  }
  const items = files.map(({ mode = 0o644 }, index) => ({ key: `file-${index}`, path: `file-${index}`, mode }));
  if (items.length > 0) volumes.push({ name: "files", secret: { secretName: id, items } });
  mounts.push(...files.map(({ path }, index) => ({ name: "files", mountPath: path, subPath: `file-${index}` })));
  return { volumes, mounts };
}

export function podFor(id: string, spec: SandboxSpec): V1Pod {
  const { cpu, memoryMb, diskMb, gpus } = spec.resources;
  const limits = {
    cpu: `${Math.ceil(cpu * 1000)}m`,
    memory: kibibytes(memoryMb),
    // Logs count too, so a served sandbox, whose disk is in memory, still needs some.
    "ephemeral-storage": kibibytes(Math.max(diskMb, 64)),
    ...(gpus ? { "nvidia.com/gpu": String(gpus) } : {}),
  };
  const { volumes, mounts } = storage(id, spec);
  const defaults = spec.profile === "served" ? Object.entries(SERVED_ENV) : [];
  const names = Object.keys(spec.env ?? {});
  return {
    metadata: {
      name: id,
      labels: { "app.kubernetes.io/managed-by": "openenv", [LABELS.sandbox]: id },
      annotations: { [LABELS_ANNOTATION]: JSON.stringify(sandboxLabels(id, spec)) },
    },
    spec: {
      restartPolicy: "Never",
      activeDeadlineSeconds: lifetimeSeconds(spec),
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // The pod's pause process then collects orphans, as an init does.
      shareProcessNamespace: true,
      securityContext: { seccompProfile: { type: "RuntimeDefault" } },
      volumes,
      containers: [
        {
          name: CONTAINER,
          image: spec.image,
          ...(spec.idle
            ? { command: ["sleep"], args: [String(lifetimeSeconds(spec))] }
            : { command: spec.command?.map(literal), args: spec.args?.map(literal) }),
          ports: spec.port === undefined ? [] : [{ containerPort: spec.port }],
          env: [
            ...defaults.filter(([name]) => !names.includes(name)).map(([name, value]) => ({ name, value })),
            ...names.map((name, index) => ({ name, valueFrom: { secretKeyRef: { name: id, key: `env-${index}` } } })),
          ],
          resources: { limits, requests: limits },
          securityContext: { allowPrivilegeEscalation: false, ...SECURITY[spec.profile] },
          volumeMounts: mounts,
        },
      ],
    },
  };
}

/** The pod owns it, so the cluster removes it with the pod even if we are killed. */
export function secretFor(
  { metadata: { name = "", uid = "", labels } = {} }: V1Pod,
  spec: SandboxSpec,
): V1Secret | undefined {
  const data = secretData(spec);
  if (data.length === 0) return undefined;
  return {
    metadata: { name, labels, ownerReferences: [{ apiVersion: "v1", kind: "Pod", name, uid }] },
    immutable: true,
    data: Object.fromEntries(data.map(([key, value]) => [key, value.toString("base64")])),
  };
}
