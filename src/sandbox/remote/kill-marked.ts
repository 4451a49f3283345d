import { randomUUID } from "node:crypto";

const KILL = `for round in 1 2 3; do
  for file in $(grep -ls "$0" /proc/[0-9]*/environ); do pid=\${file#/proc/}; kill -9 "\${pid%/*}"; done
done 2>/dev/null
true`;

/** Variables to start a command with, and a second command that then ends it and all that it started. */
export function markCommand(name: string): { env: Record<string, string>; kill: string[] } {
  const mark = randomUUID();
  return { env: { [name]: mark }, kill: ["/bin/sh", "-c", KILL, mark] };
}
