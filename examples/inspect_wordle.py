"""Scores a model on Wordle with Inspect AI.

    pip install inspect-ai openenv openai
    openenv serve wordle &    # this package's command; the Python package installs one of the same name
    inspect eval examples/inspect_wordle.py --model openai/gpt-4o-mini -T games=20
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from openenv.core import GenericEnvClient


@solver
def play(url: str) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        async with GenericEnvClient(base_url=url) as game:
            result = await game.reset(seed=state.metadata["seed"])
            shown = ""
            while not result.done:
                # The observation is the whole game so far, and the model has seen its beginning.
                transcript = result.observation["messages"][0]["content"]
                state.messages.append(ChatMessageUser(content=transcript.removeprefix(shown).strip()))
                shown = transcript
                state = await generate(state)
                result = await game.step({"message": state.output.completion})
        state.store.set("reward", result.reward)
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def environment_reward() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=state.store.get("reward"))

    return score


@task
def wordle(url: str = "http://127.0.0.1:8000", games: int = 10) -> Task:
    samples = [Sample(input="Let's play a game.", metadata={"seed": seed}) for seed in range(games)]
    return Task(dataset=samples, solver=play(url), scorer=environment_reward())
