"""Takes one step of the TRL example, and fails unless the game's reward moved the weights: trl_step.py URL MODEL OUT"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))

from trl_wordle import build_trainer

url, model, output_dir = sys.argv[1:]
trainer = build_trainer(url, model, 1, output_dir)
before = [weight.detach().clone() for weight in trainer.model.parameters()]
trainer.train()
step = trainer.state.log_history[0]
changed = sum(int((old != new).sum()) for old, new in zip(before, trainer.model.parameters()))
assert step["tools/call_frequency"] > 0, "The model called no tool."
assert step["grad_norm"] > 0 and changed > 0, "The step changed nothing."
print(f"TRL: mean reward {step['reward']:.4f}, gradient norm {step['grad_norm']:.3f}, {changed} weights changed")
