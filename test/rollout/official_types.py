"""Reads requests to the Responses API from stdin, and fails unless they fit the official client's types."""

import json
import sys
from collections.abc import Iterator

from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter


def consumed(value):
    """Pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {key: consumed(item) for key, item in value.items()}
    return [consumed(item) for item in value] if isinstance(value, (list, Iterator)) else value


adapter = TypeAdapter(ResponseCreateParamsNonStreaming)
for request in json.load(sys.stdin):
    # A key that the types lack is dropped, and so shows as a difference.
    assert consumed(adapter.validate_python(request)) == request, request
