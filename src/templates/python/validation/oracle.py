#!/usr/bin/env python3
"""A perfect player, which shows that the full reward can be earned.

The validator writes one JSON result a line, the reset's first, and reads one action a line.
"""

import json
import sys

low, high, guess = 1, 100, 0
for line in sys.stdin:
    result = json.loads(line)
    if "reset" in result:
        low, high = 1, 100
    elif result["observation"]["hint"] == "higher":
        low = guess + 1
    elif result["observation"]["hint"] == "lower":
        high = guess - 1
    guess = (low + high) // 2
    print(json.dumps({"guess": guess}), flush=True)
