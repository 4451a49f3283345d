"""Holds a two-turn conversation with each official client, whole and streamed, and prints the last reply."""

from anthropic import Anthropic
from openai import OpenAI

SCHEMA = {"type": "object", "properties": {"word": {"type": "string"}}}


def with_openai(streamed):
    client = OpenAI(max_retries=0)
    messages = [{"role": "user", "content": f"OpenAI {streamed}"}]
    request = {"model": "any", "messages": messages, "tools": [{"type": "function", "function": {"name": "look", "parameters": SCHEMA}}]}

    def ask():
        if not streamed:
            return client.chat.completions.create(**request).choices[0].message
        with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
            return stream.get_final_completion().choices[0].message

    first = ask()
    messages += [first, {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": "Seen"}]
    return ask().content


def with_anthropic(streamed):
    client = Anthropic(max_retries=0)
    messages = [{"role": "user", "content": f"Anthropic {streamed}"}]
    request = {"model": "any", "max_tokens": 99, "system": "Hi", "messages": messages, "tools": [{"name": "look", "input_schema": SCHEMA}]}

    def ask():
        if not streamed:
            return client.messages.create(**request)
        with client.messages.stream(**request) as stream:
            return stream.get_final_message()

    first = ask()
    assert first.stop_reason == "tool_use" and first.content[-1].input == {"word": "é"}
    result = {"type": "tool_result", "tool_use_id": first.content[-1].id, "content": "Seen"}
    messages += [{"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}]
    return ask().content[-1].text


[answer] = {talk(streamed) for talk in (with_openai, with_anthropic) for streamed in (False, True)}
print(answer)
