#!/usr/bin/env python3
"""Reads the question, and answers it with one line of Python."""

import json
import re
import sys

SOLUTIONS = {
    r"are prime": "sum(n for n in numbers if n > 1 and all(n % d for d in range(2, int(n**0.5) + 1)))",
    r"multiples of (\d+)": "sum(n for n in numbers if n % {0} == 0)",
    r"(\d+) largest distinct": "sum(sorted(set(numbers))[-{0}:])",
    r"(\d+) consecutive": "max(sum(numbers[i : i + {0}]) for i in range(len(numbers)))",
}

for line in sys.stdin:
    question = json.loads(line)["observation"]["stdout"]
    for pattern, solution in SOLUTIONS.items():
        if match := re.search(pattern, question):
            print(json.dumps({"code": f"submit({solution.format(*match.groups())})"}), flush=True)
