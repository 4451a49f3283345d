import unittest

from server.environment import DEFAULT_SPLIT, AnswerAction, QuestionEnvironment
from server.tasks import SPLITS


class QuestionEnvironmentTest(unittest.TestCase):
    def test_every_gold_answer_is_paid_and_no_blank_is(self) -> None:
        environment = QuestionEnvironment()
        for split, tasks in SPLITS.items():
            for index, task in enumerate(tasks):
                for answer, reward in ((task.answer, 1), ("", 0)):
                    environment.reset(split=split, index=index)
                    self.assertEqual(environment.step(AnswerAction(answer=answer)).reward, reward, (split, index))

    def test_one_seed_gives_one_question(self) -> None:
        self.assertEqual(QuestionEnvironment().reset(seed=7), QuestionEnvironment().reset(seed=7))

    def test_there_is_no_second_try(self) -> None:
        environment = QuestionEnvironment()
        environment.reset(seed=7)
        self.assertTrue(environment.step(AnswerAction(answer="")).done)
        with self.assertRaises(RuntimeError):
            environment.step(AnswerAction(answer=""))

    def test_the_task_api_gives_no_answers(self) -> None:
        self.assertEqual(set(QuestionEnvironment().get_task(DEFAULT_SPLIT, 0)), {"split", "index", "question"})
