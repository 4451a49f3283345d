import unittest

from server.grader import is_correct

GOLD = r"\frac{\sqrt{2}}{2}"
RIGHT = [r"\frac{\sqrt{2}}{2}", r"$\frac{1}{\sqrt{2}}$", r"\boxed{\sqrt{1/2}}"]
WRONG = ["", "0.707", r"\sqrt{2}", r"1, \frac{\sqrt{2}}{2}", r"\boxed{1} or \boxed{\frac{\sqrt{2}}{2}}"]


class GraderTest(unittest.TestCase):
    def test_takes_each_form_of_the_right_answer(self) -> None:
        self.assertEqual([answer for answer in RIGHT if not is_correct(answer, GOLD)], [])

    def test_takes_nothing_else(self) -> None:
        self.assertEqual([answer for answer in WRONG if is_correct(answer, GOLD)], [])
