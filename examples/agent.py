"""An agent that runs its own loop, on the official OpenAI client. It knows nothing of the capture.

    openenv collect wordle -o runs/agent --agent "python examples/agent.py" --llm-endpoint URL --model NAME
"""

import json
import os
import sys
import urllib.request
from typing import Any

from openai import OpenAI

MAX_TURNS = 12


def mcp(method: str, **params: Any) -> dict[str, Any]:
    request = urllib.request.Request(
        os.environ["OPENENV_MCP_URL"],
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode(),
        {"authorization": f"Bearer {os.environ['OPENENV_MCP_TOKEN']}", "content-type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["result"]


def main() -> None:
    client = OpenAI()
    tools = [
        {"type": "function", "function": {"name": tool["name"], "parameters": tool["inputSchema"]}}
        for tool in mcp("tools/list")["tools"]
    ]
    messages: list[Any] = [{"role": "user", "content": sys.stdin.read()}]
    for _ in range(MAX_TURNS):
        reply = client.chat.completions.create(model=os.environ["OPENENV_MODEL"], messages=messages, tools=tools)
        message = reply.choices[0].message
        messages.append(message)
        if not message.tool_calls:
            print(message.content)
            return
        for call in message.tool_calls:
            result = mcp("tools/call", name=call.function.name, arguments=json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result["content"][0]["text"]})
            if result["_meta"]["done"]:
                return


if __name__ == "__main__":
    main()
