"""Runs the reference's command once for each JSON list of arguments on stdin, and answers with what it printed.

Importing the reference takes longer than most of its runs, so that is done once, and each run is a fork.
"""

import json
import os
import sys
import tempfile

from openenv.cli.__main__ import main


def run(arguments: list[str]) -> str:
    with tempfile.TemporaryFile("w+") as output:
        child = os.fork()
        if child == 0:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(output.fileno(), 1)
            sys.argv = ["openenv", *arguments]
            try:
                main()
            finally:
                sys.stdout.flush()
                os._exit(0)
        os.waitpid(child, 0)
        output.seek(0)
        return output.read()


for line in sys.stdin:
    print(json.dumps(run(json.loads(line))), flush=True)
