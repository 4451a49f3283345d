"""Serves the environment: `python -m uvicorn server.app:app`."""

import os

from fastapi.responses import RedirectResponse
from openenv.core.env_server import create_fastapi_app

from .environment import GuessAction, GuessEnvironment, GuessObservation
from .telemetry import add_telemetry

app = create_fastapi_app(
    GuessEnvironment,
    GuessAction,
    GuessObservation,
    env_name="my-env",
    max_concurrent_envs=int(os.environ.get("MAX_CONCURRENT_ENVS", "64")),
)
add_telemetry(app, GuessEnvironment)


@app.get("/", include_in_schema=False)
def home() -> RedirectResponse:
    """What a visitor to the Space sees."""
    return RedirectResponse("docs")
