import unittest

from server.grader import is_correct

GOLD = "1250"
RIGHT = ["1250", " 1,250\n", "1250.0", "2500/2", "1.25e3"]
WRONG = ["", "-1250", "1250.001", "12,50", "1249 or 1250", "nan", "1/0", "1e999999999"]


class GraderTest(unittest.TestCase):
    def test_takes_each_form_of_the_right_answer(self) -> None:
        self.assertEqual([answer for answer in RIGHT if not is_correct(answer, GOLD)], [])

    def test_takes_nothing_else(self) -> None:
        self.assertEqual([answer for answer in WRONG if is_correct(answer, GOLD)], [])
