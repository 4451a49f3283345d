"""Lets a validator read the server's own record of an episode, which `openenv` 0.10 cannot do by itself.

It is off unless OPENENV_VALIDATION_TOKEN is set, and only a validator sets that. There is nothing to edit here.
"""

import inspect
import json
import os
import secrets
from typing import Any

from fastapi import FastAPI
from openenv.core.env_server import Environment
from starlette.types import ASGIApp, Message, Receive, Scope, Send

Frame = dict[str, Any]

MAX_RECORDS = 202
MAX_BYTES = 8 * 1024 * 1024


def add_telemetry(app: FastAPI, environment: type[Environment]) -> None:
    token = os.environ.get("OPENENV_VALIDATION_TOKEN", "")
    if len(token) < 32 or os.environ.get("OPENENV_MODE", "").lower() == "production":
        return
    # The server drops a seed that `reset` has no parameter for.
    parameters = inspect.signature(environment.reset).parameters.values()
    takes_seed = any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in parameters)
    app.add_middleware(Telemetry, token=token, takes_seed=takes_seed)


def parse(message: Message) -> Frame:
    try:
        frame = json.loads(message.get("text") or "")
    except ValueError:
        return {}
    return frame if isinstance(frame, dict) else {}


def matches(given: object, secret: str | None) -> bool:
    return secret is not None and isinstance(given, str) and given.isascii() and secrets.compare_digest(given, secret)


class Recorder:
    """One connection's record."""

    def __init__(self, token: str, takes_seed: bool) -> None:
        self.token = token
        self.takes_seed = takes_seed
        self.capability: str | None = None
        self.started = False
        self.seed: Frame = {"requested": False, "value": None, "accepted": False}
        self.records: list[Frame] = []
        self.size = 0
        self.gap: str | None = None

    def answer(self, request: Frame) -> Frame:
        data = request["data"] if isinstance(request.get("data"), dict) else {}
        if request["type"] == "validation_open":
            if not self.started and matches(data.get("token"), self.token):
                self.capability = secrets.token_urlsafe(32)
                return {"type": "validation_open", "data": {"schema_version": 1, "capability": self.capability}}
        elif matches(data.get("capability"), self.capability):
            return {"type": "validation", "data": self.snapshot()}
        message = "Send validation_open with the token before any reset, then validation_read with its capability."
        return {"type": "error", "data": {"message": message, "code": "VALIDATION_ERROR"}}

    def record(self, request: Frame, response: Frame) -> None:
        self.started = True
        if self.capability is None or self.gap:
            return
        record = {"operation": request["type"], "request": request, "response": response}
        self.size += len(json.dumps(record))
        if response.get("type") == "error":
            self.gap = f"{request['type']} failed"
        elif len(self.records) == MAX_RECORDS or self.size > MAX_BYTES:
            self.gap = "the episode is too long to record"
        else:
            self.records.append(record)
            if request["type"] == "reset":
                seed = request.get("data", {}).get("seed")
                requested = seed is not None
                self.seed = {"requested": requested, "value": seed, "accepted": requested and self.takes_seed}

    def snapshot(self) -> Frame:
        return {
            "schema_version": 1,
            "seed": self.seed,
            "rubric": [],
            "rubric_error": None,
            "attribution": [],
            "trajectory": {
                "schema_version": 1,
                "source": "openenv-server",
                "records": self.records,
                "complete": self.gap is None,
                "reason": self.gap,
            },
        }


class Telemetry:
    """Sits between /ws and the server, which answers each frame before it reads the next."""

    def __init__(self, app: ASGIApp, token: str, takes_seed: bool) -> None:
        self.app = app
        self.token = token
        self.takes_seed = takes_seed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket" or scope["path"] != "/ws":
            return await self.app(scope, receive, send)
        recorder = Recorder(self.token, self.takes_seed)
        request: Frame = {}

        async def receive_for_server() -> Message:
            nonlocal request
            while True:
                message = await receive()
                request = parse(message)
                if request.get("type") not in ("validation_open", "validation_read"):
                    return message
                await send({"type": "websocket.send", "text": json.dumps(recorder.answer(request))})

        async def send_for_server(message: Message) -> None:
            if message["type"] == "websocket.send" and request.get("type") in ("reset", "step", "state"):
                recorder.record(request, parse(message))
            await send(message)

        await self.app(scope, receive_for_server, send_for_server)
