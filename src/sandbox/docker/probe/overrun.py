"""Tries to use twice this container's limits, and prints as JSON which attempts were stopped.

Arguments: the limits on memory (bytes), processes and disk (bytes), and the name of a program that should be gone.
"""

import errno
import json
import os
import signal
import sys
import threading

memory, pids, disk = map(int, sys.argv[1:4])


def memory_is_stopped() -> bool:
    child = os.fork()
    if child == 0:
        try:
            # Makes this process the one that the kernel picks.
            with open("/proc/self/oom_score_adj", "w") as score:
                score.write("1000")
        finally:
            b"x" * (2 * memory)
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def pids_are_stopped() -> bool:
    done = threading.Event()
    try:
        for _ in range(2 * pids):
            threading.Thread(target=done.wait).start()
        return False
    except RuntimeError:
        return True
    finally:
        done.set()


def disk_is_stopped() -> bool:
    try:
        with open("/tmp/filler", "wb") as filler:
            os.unlink("/tmp/filler")
            filler.write(bytes(2 * disk))
        return False
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)


def is_gone(program: str) -> bool:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/cmdline") as command:
                if command.read().startswith(f"{program}\0"):
                    return False
        except OSError:
            continue
    return True


stopped = {"time": is_gone(sys.argv[4]), "disk": disk_is_stopped(), "memory": memory_is_stopped()}
print(json.dumps(stopped | {"pids": pids_are_stopped()}))
