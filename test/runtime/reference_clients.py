"""Drives two servers with each of the reference's clients, and prints what they saw as JSON."""

import asyncio
import json
import sys

from openenv import GenericEnvClient
from openenv.cli._validation import validate_running_environment
from openenv.core.env_server.mcp_types import CallToolAction, ListToolsAction
from openenv.core.mcp_client import MCPToolClient

GUESS, TALLY, PRODUCTION = sys.argv[1:]


def plain(result):
    return [result.observation["hint"], result.reward, result.done]


async def error_of(call) -> str:
    try:
        await call
    except Exception as error:
        return str(error)
    return "no error"


async def generic() -> dict:
    async with GenericEnvClient(GUESS) as env:
        first = await env.reset(episode_id="e", injected_state={"target": 42})
        refused = await error_of(env.step({"guess": 0}))
        steps = [plain(await env.step({"guess": guess})) for guess in (50, 42)]
        async with GenericEnvClient(GUESS) as second:
            await asyncio.sleep(0.05)
            full = await error_of(second.reset())
        return {"metadata": first.metadata, "refused": refused, "steps": steps, "full": full, "state": await env.state()}


def blocking() -> list:
    with GenericEnvClient(GUESS).sync() as env:
        return [plain(env.reset(seed=7, injected_state={"target": 1})), plain(env.step({"guess": 1}))]


async def tools(url: str) -> dict:
    async with MCPToolClient(url) as env:
        return {
            "names": [tool.name for tool in await env.list_tools()],
            "totals": [await env.call_tool("add", n=n) for n in (2, 3)],
            "failure": await error_of(env.call_tool("add", n=13)),
        }


async def tools_through_step() -> dict:
    async with MCPToolClient(TALLY) as env:
        await env.reset(split="train", index=0)
        listed = await env.step(ListToolsAction())
        await env.call_tool("add", n=5)
        unknown = await env.step(CallToolAction(tool_name="nope"))
        last = await env.step(CallToolAction(tool_name="submit"))
        return {
            "listed": len(listed.observation.tools),
            "unknown": unknown.observation.error.error_type.value,
            "last": [last.observation.result["data"], last.reward, last.done],
        }


print(
    json.dumps(
        {
            "generic": asyncio.run(generic()),
            "blocking": blocking(),
            "tools": [asyncio.run(tools(url)) for url in (TALLY, PRODUCTION)],
            "through_step": asyncio.run(tools_through_step()),
            "live": [validate_running_environment(url, 120) for url in (GUESS, TALLY, PRODUCTION)],
        }
    )
)
