"""Holds a two-turn conversation with each official client, whole and streamed, and prints the last reply."""

import json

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


def with_responses(streamed):
    client = OpenAI(max_retries=0, _strict_response_validation=True)
    request = {"model": "any", "tools": [{"type": "function", "name": "look", "parameters": SCHEMA, "strict": False}]}

    def ask(**more):
        if not streamed:
            return client.responses.create(**request, **more)
        with client.responses.stream(**request, **more) as stream:
            return stream.get_final_response()

    opening = {"role": "user", "content": f"Responses {streamed}"}
    first = ask(input=[opening])
    assert first.output_text == "Hm." and json.loads(first.output[-1].arguments) == {"word": "é"}
    result = {"type": "function_call_output", "call_id": first.output[-1].call_id, "output": "Seen"}
    if streamed:
        return ask(input=[opening, *first.output, result]).output_text
    return ask(input=[result], previous_response_id=first.id).output_text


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


[answer] = {talk(streamed) for talk in (with_openai, with_responses, with_anthropic) for streamed in (False, True)}
print(answer)
