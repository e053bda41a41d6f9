"""JSON for request bodies and answers.

msgspec does the work, at twice the standard library's speed or more, and keeps huge integers
exact. It refuses lone surrogates, which a policy can write. A policy must not be able to fail a
whole batch, so whatever msgspec refuses goes to the standard library.
"""

import json
from typing import Any

import msgspec


def decode(body: bytes) -> Any:
    """Raises `ValueError` or `RecursionError` for what is not JSON."""
    try:
        return msgspec.json.decode(body)
    except (msgspec.DecodeError, ValueError):
        return json.loads(body)


def encode(content: Any) -> bytes:
    try:
        return msgspec.json.encode(content, enc_hook=plain)
    except UnicodeEncodeError:
        return json.dumps(content, default=plain).encode()


def plain(value: Any) -> Any:
    """A JSON value for whatever else the operator's environments and verifiers report."""
    return value.tolist() if hasattr(value, "tolist") else str(value)  # NumPy's and torch's
