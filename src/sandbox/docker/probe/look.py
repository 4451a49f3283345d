"""Prints, as one line of JSON, what the kernel says of the sandbox whose processes this one can see.

Process 1 is the sandbox's. Texts go out as they are, to be judged by the caller.
"""

import json
import os

CGROUP_FILES = """
    memory.max memory.swap.max cpu.max pids.max
    memory/memory.limit_in_bytes memory/memory.memsw.limit_in_bytes cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us pids/pids.max
""".split()
STATUS_FIELDS = ("Name", "Uid", "Gid", "CapPrm", "CapBnd", "NoNewPrivs", "Seccomp")
USUAL_FOLDERS = ["/", "/etc", "/home", "/run", "/usr", "/var/tmp", "/tmp", "/dev", "/dev/shm"]


def read(path: str) -> str | None:
    try:
        with open(path, errors="replace") as file:
            return file.read(1 << 18)
    except OSError:
        return None


def status_of(pid: str) -> dict[str, str] | None:
    """None for a process that has gone, or that is a sidecar's."""
    try:
        if os.readlink(f"/proc/{pid}/ns/mnt") != os.readlink("/proc/1/ns/mnt"):
            return None
    except OSError:
        return None
    fields = dict(line.split(":\t", 1) for line in (read(f"/proc/{pid}/status") or "").split("\n") if ":\t" in line)
    return {"Pid": pid} | {name: fields.get(name, "") for name in STATUS_FIELDS} if fields else None


def try_writing(folder: str) -> dict[str, object] | None:
    name = f".openenv-probe-{os.urandom(4).hex()}"
    try:
        descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
        os.close(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=descriptor))
        os.unlink(name, dir_fd=descriptor)
    except OSError:
        return None
    space = os.fstatvfs(descriptor)
    return {"path": folder, "device": os.fstat(descriptor).st_dev, "bytes": space.f_blocks * space.f_frsize}


processes = [status for pid in sorted(os.listdir("/proc")) if pid.isdigit() and (status := status_of(pid))]
mounts = read("/proc/1/mountinfo") or ""
view = {
    "processes": processes,
    "mounts": mounts,
    "cgroup": {name: text for name in CGROUP_FILES if (text := read(f"/proc/1/root/sys/fs/cgroup/{name}"))},
    "meminfo": read("/proc/meminfo"),
    "interfaces": read("/proc/1/net/dev"),
    "routes": read("/proc/1/net/route"),
    "addresses6": read("/proc/1/net/if_inet6") or "",
}

# From here on, this process is where the sandbox's user is, and is that user. Nothing may be imported: it
# would be the package's code.
workdir = os.readlink("/proc/1/cwd")
os.chroot("/proc/1/root")
os.chdir("/")
os.setgroups([])
os.setgid(int(processes[0]["Gid"].split()[0]))
os.setuid(int(processes[0]["Uid"].split()[0]))
points = [line.split()[4] for line in mounts.splitlines()]
folders = [*USUAL_FOLDERS, workdir, *(point for point in points if not point.startswith(("/proc", "/sys", "/dev")))]
view["writable"] = [written for folder in dict.fromkeys(folders) if (written := try_writing(folder))]
print(json.dumps(view), flush=True)
