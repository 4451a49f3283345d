#!/usr/bin/env python3
"""A perfect player, which looks each question up. It shows that every gold answer earns the full reward.

The validator writes one JSON result a line, the reset's first, and reads one action a line.
"""

import json
import sys
from pathlib import Path

with (Path(__file__).parents[1] / "data" / "tasks.jsonl").open(encoding="utf-8-sig") as lines:
    answers = {row["question"].strip(): row["answer"] for row in map(json.loads, filter(str.strip, lines))}

for line in sys.stdin.buffer:
    result = json.loads(line)
    if not result["done"]:
        print(json.dumps({"answer": answers[result["observation"]["question"]]}), flush=True)
