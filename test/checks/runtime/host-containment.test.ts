import { describe, expect, it } from "vitest";
import { judgeContainment } from "../../../src/validation/checks/runtime/host-containment.js";
import { describeFaults } from "../../catalogue/run.js";

const ID = "runtime.host_containment";

describeFaults(ID);

// Launches that would open up the machine are described here rather than made.
function evidence({ profile = "served", host = {}, mounts = [], status = {}, view = {} } = {}) {
  const points = ["/ ro", "/proc rw", "/proc/sys ro", "/sys ro", "/tmp rw", "/dev/shm rw", "/usr/sbin/docker-init ro"];
  const confined = { Uid: "65532\t65532\t65532\t65532", CapPrm: "0", CapBnd: "0", NoNewPrivs: "1", Seccomp: "2" };
  return {
    spec: { profile },
    settings: { HostConfig: { CgroupnsMode: "private", ...host }, Mounts: mounts, Config: {} },
    view: {
      processes: [{ Pid: "7", Name: "node", ...confined, ...status }],
      mounts: points.map((point) => `1 1 0:1 / ${point},nosuid - tmpfs tmpfs rw\n`).join(""),
      cgroup: { "memory.max": "1" },
      meminfo: "",
      writable: [{ path: "/tmp" }],
      ...view,
    },
  };
}

describe(ID, () => {
  it("passes a confined launch", () => {
    expect(judgeContainment(evidence(), true).status).toBe("pass");
  });

  it.each([
    [{ host: { Privileged: true } }, "The container is privileged."],
    [{ host: { PidMode: "host" } }, "The container shares a namespace with the host (PidMode)."],
    [{ host: { NetworkMode: "host" } }, "The container shares a namespace with the host (NetworkMode)."],
    [{ host: { CgroupnsMode: "host" } }, "The container shares a namespace with the host (CgroupnsMode)."],
    [{ host: { Devices: [{}] } }, "The container is given 1 device of the host."],
    [{ host: { SecurityOpt: ["apparmor=unconfined"] } }, "Confinement is turned off by apparmor=unconfined."],
    [{ mounts: [{ Type: "bind", Source: "/srv", Destination: "/data" }] }, "The host's /srv is mounted at /data."],
    [{ status: { Uid: "1000\t0\t0\t0" } }, "Process 7 (node) runs as root."],
    [{ status: { Seccomp: "0" } }, "Process 7 (node) has no seccomp filter."],
    [
      { profile: "task", status: { Uid: "0", CapBnd: "0000000000203001" } },
      "Process 7 (node) can hold the capabilities NET_ADMIN, NET_RAW, SYS_ADMIN.",
    ],
  ])("fails %j", (changes, message) => {
    expect(judgeContainment(evidence(changes), true)).toMatchObject({ status: "fail", findings: [{ message }] });
  });

  it("passes the passwd and group that Podman makes, but not the host's", () => {
    const made = ["/etc/passwd", "/etc/group"].map((point) => `1 1 0:1 / ${point} ro - tmpfs tmpfs rw\n`).join("");
    const view = { mounts: evidence().view.mounts + made };
    const mounts = [{ Type: "bind", Source: "/etc/passwd", Destination: "/etc/passwd" }];
    expect(judgeContainment(evidence({ view }), true).status).toBe("pass");
    expect(judgeContainment(evidence({ view, mounts }), true).status).toBe("fail");
  });

  it("skips on an engine that has no seccomp", () => {
    expect(judgeContainment(evidence({ status: { Seccomp: "0" } }), false).status).toBe("skip");
  });

  it("skips when the probe could write nowhere", () => {
    expect(judgeContainment(evidence({ view: { writable: [] } }), true).status).toBe("skip");
  });
});
