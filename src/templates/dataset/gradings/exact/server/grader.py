"""Exact grading: the whole answer must match, but for letter case, spacing and a full stop at the end."""

import unicodedata

INSTRUCTION = "Give the answer alone, with no explanation."


def normal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).removesuffix(".")


def is_correct(answer: str, gold: str) -> bool:
    return bool(answer.strip()) and normal(answer) == normal(gold)
