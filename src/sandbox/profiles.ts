// What the two profiles of a spec mean, on every provider.

export const MIB = 1024 * 1024;

export const SERVED_USER = "65532:65532";

/** Python can write no bytecode on a read-only root, and its log should not lag. */
export const SERVED_ENV = { PYTHONDONTWRITEBYTECODE: "1", PYTHONUNBUFFERED: "1" };

/** The part of a served sandbox's disk that is `/dev/shm`. The rest is `/tmp`. */
export const sharedMemoryMb = (diskMb: number): number => Math.min(64, diskMb / 2);

/** What root needs to install packages and change user. None reaches past the container or its firewall. */
export const TASK_CAPABILITIES = [
  "AUDIT_WRITE",
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "FSETID",
  "KILL",
  "NET_BIND_SERVICE",
  "SETFCAP",
  "SETGID",
  "SETPCAP",
  "SETUID",
  "SYS_CHROOT",
];
