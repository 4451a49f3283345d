"""Checks captured traces against the reference, the engine and the model itself: check_traces.py MODEL LOG RUN...

LOG is that of `llama-server --verbose`, which names each token as the engine reads or samples it.
"""

import json
import re
import sys
from pathlib import Path

import torch
from openenv.core.harness import TrainingTrace
from openenv.core.harness.training import TrainingTurn
from transformers import AutoModelForCausalLM, AutoTokenizer

# The engine holds the weights at half precision.
TOLERANCE = 0.25

folder, log, *runs = sys.argv[1:]
model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
tokenizer = AutoTokenizer.from_pretrained(folder)
logged = re.findall(r"next token:\s*(\d+)", Path(log).read_text(errors="replace"))
sampled = f" {' '.join(logged)} "


def largest_gap(turn: TrainingTurn, temperature: float) -> float:
    """How far the captured log-probabilities are from those that a trainer would compute for the same ids."""
    prompt, completion = turn.prompt_token_ids, turn.completion_token_ids
    with torch.no_grad():
        logits = model(torch.tensor([prompt + completion])).logits[0, len(prompt) - 1 : -1]
    expected = (logits / temperature).log_softmax(-1)[range(len(completion)), completion]
    gaps = (expected - torch.tensor(turn.per_token_logps)).abs() * torch.tensor(turn.loss_mask[len(prompt) :])
    return float(gaps.max())


for run in map(Path, runs):
    temperature = json.loads((run / "metadata.json").read_text())["temperature"]
    episodes = [json.loads(line) for line in (run / "results.jsonl").read_text().splitlines()]
    files = [run / episode["artifacts"]["training_trace"] for episode in episodes]
    turns = [turn for file in files for turn in TrainingTrace.model_validate_json(file.read_text()).turns]
    for turn in turns:
        rendered = tokenizer.apply_chat_template(turn.request["messages"], add_generation_prompt=True)["input_ids"]
        assert turn.prompt_token_ids == rendered, "The prompt ids are not those of the model's own tokenizer."
        assert f" {' '.join(map(str, turn.completion_token_ids))} " in sampled, "The engine logged other ids."
    gap = max(largest_gap(turn, temperature) for turn in turns)
    assert gap < TOLERANCE, f"A log-probability is off by {gap}."
    tokens = sum(len(turn.completion_token_ids) for turn in turns)
    masked = tokens - sum(sum(turn.loss_mask) for turn in turns)
    linked = sum(turn.metadata["parent_id"] is not None for turn in turns)
    print(
        f"{run.name}: {len(turns)} turns ({linked} linked), {tokens} sampled ids ({masked} masked),",
        f"all as the engine logged them; log-probabilities within {gap:.4f} of PyTorch's",
    )
