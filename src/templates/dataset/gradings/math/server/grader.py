"""Maths grading: the whole answer must be one expression that Math-Verify finds equal to the gold one.

A short expression can take for ever to work out, and a thread cannot be stopped, so a second process compares them.
"""

import logging
import multiprocessing
import re
import threading
from multiprocessing.connection import Connection

INSTRUCTION = "Give the exact answer alone, as a number or a LaTeX expression, with no explanation."

MAX_LENGTH = 500
MAX_SECONDS = 5
WRAPPER = re.compile(r"\$\$(.*)\$\$|\$(.*)\$|\\\((.*)\\\)|\\\[(.*)\\\]|\\boxed\{(.*)\}", re.DOTALL)


def unwrapped(text: str) -> str:
    text = text.strip()
    while found := WRAPPER.fullmatch(text):
        text = found[found.lastindex or 0].strip()
    return text


def compare_for_ever(pipe: Connection) -> None:
    from latex2sympy2_extended import NormalizationConfig, latex2sympy
    from math_verify import verify

    # It warns that its own time limit is off.
    logging.getLogger("math_verify").setLevel(logging.ERROR)
    # Math-Verify's `parse` would pick an answer out of a longer text. Its parser, called directly, reads all of it.
    whole = NormalizationConfig(basic_latex=True, malformed_operators=True, units=False, nits=False, boxed="none")

    def are_equal(answer: str, gold: str) -> bool:
        try:
            expected, given = (latex2sympy(text, normalization_config=whole) for text in (gold, answer))
            return bool(verify(expected, given, float_rounding=12, timeout_seconds=None))
        except Exception:  # The parser raises nothing narrower.
            return False

    # The first comparison is slow, and must not count against an answer's time.
    pipe.send(are_equal(r"\frac{x}{2}", "0.5x"))
    try:
        while True:
            pipe.send(are_equal(*pipe.recv()))
    except (EOFError, KeyboardInterrupt):
        return


class Comparer:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pipe: Connection | None = None

    def start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self.process = context.Process(target=compare_for_ever, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        try:
            ours.recv()
        except EOFError:
            raise RuntimeError("Math-Verify did not start. Install requirements.txt.") from None
        return ours

    def are_equal(self, answer: str, gold: str) -> bool:
        with self.lock:
            self.pipe = self.pipe or self.start()
            try:
                self.pipe.send((answer, gold))
                if self.pipe.poll(MAX_SECONDS):
                    return bool(self.pipe.recv())
            except (EOFError, OSError):
                pass  # The answer took more memory than there is.
            self.process.kill()
            self.process.join()
            self.pipe = None
            return False


COMPARER = Comparer()


def is_correct(answer: str, gold: str) -> bool:
    if len(answer) > MAX_LENGTH + len(gold):
        return False
    answer, gold = unwrapped(answer), unwrapped(gold)
    return bool(answer) and (answer == gold or COMPARER.are_equal(answer, gold))
