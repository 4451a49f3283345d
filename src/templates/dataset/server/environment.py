"""The task: one question, one answer. grader.py says what counts as right."""

import random
from typing import Any
from uuid import uuid4

from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import Field

from .grader import INSTRUCTION, is_correct
from .tasks import SPLITS, Task

DEFAULT_SPLIT = "train" if "train" in SPLITS else next(iter(SPLITS))


class AnswerAction(Action):
    answer: str = Field(description=INSTRUCTION)


class QuestionObservation(Observation):
    question: str
    instruction: str


def tasks_in(split: str) -> list[Task]:
    if not isinstance(split, str) or split not in SPLITS:
        # The task API answers an IndexError with status 400.
        raise IndexError(f"There is no split {split!r}. Choose one of {', '.join(SPLITS)}.")
    return SPLITS[split]


def task_at(split: str, index: int) -> Task:
    tasks = tasks_in(split)
    if type(index) is not int or not 0 <= index < len(tasks):
        raise IndexError(f"There is no task {index!r} in {split}. Give an index from 0 to {len(tasks) - 1}.")
    return tasks[index]


class QuestionEnvironment(Environment[AnswerAction, QuestionObservation, State]):
    # Each connection gets its own instance, and instances share only the data, which they never change.
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self) -> None:
        super().__init__()
        self._state = State()
        self._task: Task | None = None

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        split: str = DEFAULT_SPLIT,
        index: int | None = None,
        **options: Any,
    ) -> QuestionObservation:
        self._task = random.Random(seed).choice(tasks_in(split)) if index is None else task_at(split, index)
        self._state = State(episode_id=episode_id or str(uuid4()))
        return QuestionObservation(question=self._task.question, instruction=INSTRUCTION)

    def step(self, action: AnswerAction, timeout_s: float | None = None, **options: Any) -> QuestionObservation:
        if self._task is None:
            raise RuntimeError("No episode is running: reset first. Episodes need /ws, as plain HTTP keeps no state.")
        task, self._task = self._task, None
        self._state.step_count += 1
        reward = float(is_correct(action.answer, task.answer))
        return QuestionObservation(question=task.question, instruction=INSTRUCTION, reward=reward, done=True)

    @property
    def state(self) -> State:
        return self._state

    def get_metadata(self) -> EnvironmentMetadata:
        return EnvironmentMetadata(name="my-env", description="Answer questions from a data set", version="0.1.0")

    # The task API. Anyone may read it, so it gives no answers.

    def list_splits(self) -> list[str]:
        return list(SPLITS)

    def num_tasks(self, split: str) -> int:
        return len(tasks_in(split))

    def get_task(self, split: str, index: int) -> dict[str, Any]:
        return {"split": split, "index": index, "question": task_at(split, index).question}

    def get_task_range(self, split: str, start: int | None = None, stop: int | None = None) -> list[dict[str, Any]]:
        return [self.get_task(split, index) for index in range(self.num_tasks(split))[start:stop]]

    def list_tasks(self, split: str) -> list[dict[str, Any]]:
        return self.get_task_range(split)
