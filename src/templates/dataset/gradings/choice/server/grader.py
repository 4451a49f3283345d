"""Multiple-choice grading: the whole answer must be the right option's letter, as in B, b, B. or (B)."""

import re

INSTRUCTION = "Give only the letter of the right option."

LETTER = re.compile(r"\(?([A-Za-z])\)?\.?")


def is_correct(answer: str, gold: str) -> bool:
    found = LETTER.fullmatch(answer.strip())
    return found is not None and found[1].upper() == gold.upper()
