"""The reference's half of the tests: serves a plain environment, and has its own collector and loaders to hand."""

import json
from pathlib import Path
from typing import Literal

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.harness import TrainingTrace
from openenv.core.harness.collect import EpisodeRecord, RolloutSerializer
from pydantic import BaseModel, Field


class Place(BaseModel):
    row: int = Field(ge=1, le=3)


class Mark(Action):
    place: Place
    sign: Literal["x", "o"]


class Board(Observation):
    text: str = "Empty"


class Game(Environment):
    def reset(self, seed=None, episode_id=None):
        return Board()

    def step(self, action):
        return Board(text=action.sign, reward=action.place.row, done=True)

    @property
    def state(self):
        return State(step_count=1)


app = create_fastapi_app(Game, Mark, Board)


@app.get("/load")
def load(folder: str):
    serializer = RolloutSerializer(folder)
    records = [EpisodeRecord(**json.loads(line)) for line in serializer.results_path.read_text().splitlines()]
    files = [Path(folder, record.artifacts["training_trace"]) for record in records]
    turns = [len(TrainingTrace.model_validate_json(file.read_text()).turns) for file in files]
    return {"ids": sorted(serializer.collected_episode_ids()), "turns": turns}


@app.get("/write")
def write(folder: str):
    serializer = RolloutSerializer(folder)
    shared = {"provider": "scripted", "model": None, "temperature": 0.2, "keep_losses": False}
    serializer.write_metadata({"env": "board", "num_episodes_requested": 2, **shared})
    serializer.write_episode(EpisodeRecord("ep-000001", [], 2.0, True, [], {}, {}, {}))


uvicorn.run(app, host="127.0.0.1", port=0)
