"""The task: find a hidden number from "higher" and "lower" hints."""

import random
from typing import Any, Literal
from uuid import uuid4

from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import Field

HIGHEST = 100
# Just enough for a player who halves the range each time.
MAX_GUESSES = 7


class GuessAction(Action):
    guess: int = Field(ge=1, le=HIGHEST, description="Your next guess")


class GuessObservation(Observation):
    message: str
    hint: Literal["start", "higher", "lower", "correct"]
    guesses_left: int


class GuessEnvironment(Environment[GuessAction, GuessObservation, State]):
    # Each connection gets its own instance, and instances share nothing.
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self) -> None:
        super().__init__()
        self._state = State()
        self._target: int | None = None

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> GuessObservation:
        # Draw everything from a generator made from the seed, so that one seed always gives one episode.
        self._target = random.Random(seed).randint(1, HIGHEST)
        self._state = State(episode_id=episode_id or str(uuid4()))
        message = f"Find my number, from 1 to {HIGHEST}, in {MAX_GUESSES} guesses."
        return GuessObservation(message=message, hint="start", guesses_left=MAX_GUESSES)

    def step(self, action: GuessAction, timeout_s: float | None = None, **options: Any) -> GuessObservation:
        if self._target is None:
            raise RuntimeError("No episode is running: reset first. Episodes need /ws, as plain HTTP keeps no state.")
        self._state.step_count += 1
        left = MAX_GUESSES - self._state.step_count
        won = action.guess == self._target
        hint = "correct" if won else "higher" if action.guess < self._target else "lower"
        done = won or left == 0
        if done:
            self._target = None
        message = "Correct." if won else f"My number is {hint}."
        return GuessObservation(message=message, hint=hint, guesses_left=left, reward=float(won), done=done)

    @property
    def state(self) -> State:
        return self._state

    def get_metadata(self) -> EnvironmentMetadata:
        return EnvironmentMetadata(name="my-env", description="Find a hidden number in seven guesses", version="0.1.0")
