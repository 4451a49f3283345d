"""A counter with one tool, on the reference's server."""

import uvicorn
from fastmcp import FastMCP
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation
from openenv.core.env_server.types import Observation, State


class Counter(MCPEnvironment):
    def __init__(self) -> None:
        mcp = FastMCP("counter")
        self._state = State()
        self.total = 0

        @mcp.tool
        def add(n: int) -> int:
            """Adds to the total."""
            self.total += n
            return self.total

        super().__init__(mcp)

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: object) -> Observation:
        self._state = State(episode_id=episode_id)
        self.total = seed or 0
        return Observation(reward=True, metadata={"seed": seed})

    def _step_impl(self, action: object, timeout_s: float | None = None, **options: object) -> Observation:
        raise ValueError("Only tools are served.")

    @property
    def state(self) -> State:
        return self._state


uvicorn.run(create_fastapi_app(Counter, CallToolAction, CallToolObservation), host="127.0.0.1", port=0)
