"""Numeric grading: the whole answer must be one number, equal to the gold one. There is no tolerance."""

import re
from fractions import Fraction

INSTRUCTION = "Give the exact answer as a single number, with no unit or explanation."

# A fraction, or a decimal whose commas group thousands. The limits keep a reply from asking for a huge number.
NUMBER = re.compile(r"[-+]?(\d+/0*[1-9]\d*|((\d{1,3}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?)", re.ASCII)
MAX_LENGTH = 1000


def number_in(text: str) -> Fraction | None:
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    return Fraction(text.replace(",", "")) if len(text) <= MAX_LENGTH and NUMBER.fullmatch(text) else None


def is_correct(answer: str, gold: str) -> bool:
    number = number_in(answer)
    return number is not None and number == number_in(gold)
