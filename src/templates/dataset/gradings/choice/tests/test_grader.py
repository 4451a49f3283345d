import unittest

from server.grader import is_correct

GOLD = "B"
RIGHT = ["B", " b\n", "(B)", "B."]
WRONG = ["", "A", "AB", "B or C", "Because"]


class GraderTest(unittest.TestCase):
    def test_takes_each_form_of_the_right_answer(self) -> None:
        self.assertEqual([answer for answer in RIGHT if not is_correct(answer, GOLD)], [])

    def test_takes_nothing_else(self) -> None:
        self.assertEqual([answer for answer in WRONG if is_correct(answer, GOLD)], [])
