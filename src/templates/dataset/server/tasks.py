"""Reads data/tasks.jsonl, once for all sessions. Each line has a `split`, a `question` and an `answer`."""

import json
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parents[1] / "data" / "tasks.jsonl"


class Task(NamedTuple):
    question: str
    answer: str


def read_splits(path: Path) -> dict[str, list[Task]]:
    splits: dict[str, list[Task]] = {}
    with path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
                split, question, answer = (row[key].strip() for key in ("split", "question", "answer"))
            except (ValueError, KeyError, TypeError, AttributeError):
                message = f'{path}:{number}: write a JSON object whose "split", "question" and "answer" are strings.'
                raise SystemExit(message) from None
            splits.setdefault(split, []).append(Task(question, answer))
    if not splits:
        raise SystemExit(f"{path} has no tasks.")
    return splits


SPLITS = read_splits(DATA)
