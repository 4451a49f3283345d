"""Kills the processes whose environment holds a mark, with their sessions and descendants."""

import os
import signal
import sys

mark = sys.argv[1].encode()
doomed: set[int] = set()


def belongs(pid: int) -> bool:
    with open(f"/proc/{pid}/stat", "rb") as stat:
        _, parent, _, session = stat.read().rpartition(b")")[2].split()[:4]
    if int(parent) in doomed or int(session) in doomed:
        return True
    with open(f"/proc/{pid}/environ", "rb") as environment:
        return mark in environment.read().split(b"\0")


# Stopping each one first keeps it from forking out of reach.
count = -1
while count != len(doomed):
    count = len(doomed)
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            if pid not in doomed and belongs(pid):
                os.kill(pid, signal.SIGSTOP)
                doomed.add(pid)
        except OSError:
            continue
for pid in doomed:
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        continue
