"""Trains a model on Wordle with TRL's GRPOTrainer. The defaults take one step on a CPU.

    pip install trl openenv
    openenv serve wordle &    # this package's command; the Python package installs one of the same name
    python examples/trl_wordle.py --model Qwen/Qwen3-0.6B --steps 100
"""

import argparse
from functools import partial
from typing import Any

import torch
from datasets import Dataset
from openenv.core import GenericEnvClient
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template, supports_tool_calling

GROUP_SIZE = 8


class Wordle:
    """TRL makes a tool of each public method but `reset` and `get_reward`."""

    def __init__(self, url: str) -> None:
        self._game = GenericEnvClient(base_url=url).sync()

    def reset(self, seed: int, **_row: Any) -> None:
        # The rollouts of a group share a row, and so a word.
        self._result = self._game.reset(seed=seed)

    def guess(self, word: str) -> str:
        """Guesses the secret word.

        Args:
            word: An English word of five letters.
        """
        if self._result.done:
            raise ValueError("The game is over.")
        before = self._transcript()
        self._result = self._game.step({"message": f"[{word}]"})
        return self._transcript().removeprefix(before).strip()

    def get_reward(self) -> float:
        if self._result.done:
            return self._result.reward
        # A game that the model left unfinished earns half of what its last guess would.
        signals = self._result.observation["info"]["reward_signals"]
        return (signals.get("wordle.greens", 0) + signals.get("wordle.yellows", 0) / 2) / 2

    def _transcript(self) -> str:
        return self._result.observation["messages"][0]["content"]


def prompt() -> list[dict[str, Any]]:
    """A small model calls no tool, and so learns nothing, until it has seen that done."""
    ask = {"role": "user", "content": "New game of Wordle. Guess a five-letter word."}
    messages: list[dict[str, Any]] = []
    for word in ("crane", "moist", "plumb"):
        call = {"type": "function", "function": {"name": "guess", "arguments": {"word": word}}}
        messages += [ask, {"role": "assistant", "content": "", "tool_calls": [call]}]
    return [*messages, ask]


def build_trainer(url: str, model: str, steps: int, output_dir: str) -> GRPOTrainer:
    tokenizer = AutoTokenizer.from_pretrained(model)
    if not supports_tool_calling(tokenizer):
        # SmolLM2 has Qwen's special tokens, but no tools in its own template.
        tokenizer.chat_template = qwen2_5_chat_template
    config = GRPOConfig(
        output_dir=output_dir,
        max_steps=steps,
        num_generations=GROUP_SIZE,
        per_device_train_batch_size=GROUP_SIZE,
        max_completion_length=256 if torch.cuda.is_available() else 32,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        report_to="none",
    )
    return GRPOTrainer(
        model=model,
        args=config,
        processing_class=tokenizer,
        train_dataset=Dataset.from_list([{"prompt": prompt(), "seed": seed} for seed in range(steps)]),
        environment_factory=partial(Wordle, url),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=1)
    parser.add_argument("--output-dir", default="wordle-grpo")
    build_trainer(**vars(parser.parse_args())).train()
