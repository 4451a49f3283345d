"""Runs one episode's snippets in one namespace. It reads its settings, then one request a line, and answers each."""

import ast
import contextlib
import io
import json
import linecache
import os
import random
import sys
import traceback
from typing import Any, TextIO

FILE_NAME = "<code>"


class CappedOutput(io.TextIOBase):
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.text = ""

    def write(self, text: str) -> int:
        self.text += text[: self.limit + 1 - len(self.text)]
        return len(text)

    def value(self) -> str:
        text = self.text[: self.limit].encode("utf-8", "replace").decode()
        return text if len(self.text) <= self.limit else f"{text}\n[cut after {self.limit} characters]\n"


def check_imports(tree: ast.AST, allowed: list[str]) -> None:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or "."]
            for name in names:
                if not any(name == each or name.startswith(f"{each}.") for each in allowed):
                    raise ImportError(f"{name} may not be imported. These may: {', '.join(allowed)}")


def execute(code: str, namespace: dict[str, Any], allowed: list[str]) -> int:
    linecache.cache[FILE_NAME] = (len(code), None, code.splitlines(keepends=True), FILE_NAME)
    try:
        tree = ast.parse(code, FILE_NAME)
        check_imports(tree, allowed)
        exec(compile(tree, FILE_NAME, "exec"), namespace)
    except SystemExit as stop:
        return stop.code % 256 if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename != FILE_NAME:
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        return 1
    return 0


def take_standard_streams() -> tuple[TextIO, TextIO]:
    """Moves the conversation off descriptors 0 and 1, where a snippet would read or garble it by accident."""
    requests, replies = open(os.dup(0), encoding="utf-8"), open(os.dup(1), "w", encoding="utf-8")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return requests, replies


def limit_memory(limit: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def main() -> None:
    requests, replies = take_standard_streams()
    settings = json.loads(requests.readline())
    limit_memory(settings["memoryBytes"])
    random.seed(0)
    submitted: list[str] = []
    namespace = {"__name__": "__main__", "submit": lambda answer: submitted.append(str(answer)[:100])}
    namespace.update(settings["variables"])
    for line in requests:
        stdout, stderr = CappedOutput(settings["outputCharacters"]), CappedOutput(settings["outputCharacters"])
        submitted.clear()
        with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
            exit_code = execute(json.loads(line), namespace, settings["imports"])
        reply = {"stdout": stdout.value(), "stderr": stderr.value(), "exit_code": exit_code}
        print(json.dumps({**reply, "submitted": submitted[0] if submitted else None}), file=replies, flush=True)


main()
