"""The same echo on the Python reference. SUBJECT=tools makes it a tool."""

import os
from typing import Any

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_app


class Say(Action):
    message: str


class Heard(Observation):
    message: str


class Echo(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, **_: Any) -> Heard:
        return Heard(message="")

    def step(self, action: Say, **_: Any) -> Heard:
        return Heard(message=action.message, reward=0)

    @property
    def state(self) -> State:
        return State()


def tool_app() -> Any:
    from fastmcp import FastMCP
    from openenv.core.env_server.mcp_environment import MCPEnvironment
    from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation

    class ToolEcho(MCPEnvironment):
        SUPPORTS_CONCURRENT_SESSIONS = True

        def __init__(self) -> None:
            tools = FastMCP("echo")

            @tools.tool
            def echo(message: str) -> str:
                """Repeats the message."""
                return message

            super().__init__(tools)

        def reset(self, **_: Any) -> Observation:
            return Observation()

        def _step_impl(self, action: Action, **_: Any) -> Observation:
            raise ValueError("Only tools are served.")

        @property
        def state(self) -> State:
            return State()

    return create_app(ToolEcho, CallToolAction, CallToolObservation, max_concurrent_envs=1000)


app = tool_app() if os.environ["SUBJECT"] == "tools" else create_app(Echo, Say, Heard, max_concurrent_envs=1000)
uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]), log_level="warning")
