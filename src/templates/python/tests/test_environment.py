import unittest

from server.environment import HIGHEST, MAX_GUESSES, GuessAction, GuessEnvironment, GuessObservation


def play_by_halving(seed: int) -> list[GuessObservation]:
    environment = GuessEnvironment()
    episode = [environment.reset(seed=seed)]
    low, high = 1, HIGHEST
    while not episode[-1].done:
        guess = (low + high) // 2
        episode.append(environment.step(GuessAction(guess=guess)))
        low, high = (guess + 1, high) if episode[-1].hint == "higher" else (low, guess - 1)
    return episode


class GuessEnvironmentTest(unittest.TestCase):
    def test_halving_always_wins(self) -> None:
        for seed in range(100):
            self.assertEqual(play_by_halving(seed)[-1].reward, 1)

    def test_one_seed_gives_one_episode(self) -> None:
        self.assertEqual(play_by_halving(7), play_by_halving(7))

    def test_running_out_of_guesses_pays_nothing(self) -> None:
        environment = GuessEnvironment()
        environment.reset(seed=7)
        steps = [environment.step(GuessAction(guess=1)) for _ in range(MAX_GUESSES)]
        self.assertEqual([step.reward for step in steps], [0] * MAX_GUESSES)
        self.assertTrue(steps[-1].done)
