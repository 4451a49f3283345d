"""Serves the environment: `python -m uvicorn server.app:app`."""

import os

from fastapi.responses import RedirectResponse
from openenv.core.env_server import create_fastapi_app

from .environment import AnswerAction, QuestionEnvironment, QuestionObservation
from .telemetry import add_telemetry

app = create_fastapi_app(
    QuestionEnvironment,
    AnswerAction,
    QuestionObservation,
    env_name="my-env",
    max_concurrent_envs=int(os.environ.get("MAX_CONCURRENT_ENVS", "64")),
)
add_telemetry(app, QuestionEnvironment)


@app.get("/", include_in_schema=False)
def home() -> RedirectResponse:
    """What a visitor to the Space sees."""
    return RedirectResponse("docs")
