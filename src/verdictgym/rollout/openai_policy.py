"""A policy behind an OpenAI-compatible endpoint: vLLM, SGLang, llama.cpp or a hosted model."""

import asyncio
import json
import re
from collections.abc import Mapping
from typing import Any

from verdictgym.core.errors import Fault
from verdictgym.core.options import check_range
from verdictgym.llm import Completion, Endpoint, Refused
from verdictgym.rollout.policy import ContextFull, Generation, Request

# The server gave up on the reply, so what there is of it is not the model's answer.
_ABANDONED = ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")
# The client waits at most this long between attempts, when a server asks it to.
_LONGEST_PAUSE = 60.0
# Text that the reply parser would take for the reply's one tool call.
_CALL_OPENINGS = ("```", "<search>", "<tool_call>")
_TAG_START = re.compile(r"<(?=/?(?:think|tool_call)>)")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
# Bounds the nesting, which overflows the stack of a JSON reader at a few hundred levels.
_MAX_CONTAINERS = 100


class OpenAIPolicy:
    """Asks `model` at `base_url` (or `OPENAI_BASE_URL`) with `api_key` (or `OPENAI_API_KEY`).

    Args:
        timeout: seconds for one attempt.
        retries: further attempts, with back-off, after a 429, a 5xx or a broken connection.
        native_tools: send the tools' schemas, and take the calls that the server parses.
        token_ids: ask for token ids and log-probabilities. Not every server accepts the request.
        settings: go into each request as they are, such as `temperature`. None leaves one out.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 600.0,
        retries: int = 5,
        native_tools: bool = True,
        token_ids: bool = False,
        **settings: Any,
    ) -> None:
        check_range("timeout", timeout, 0.001)
        check_range("retries", retries, 0)
        self.endpoint = Endpoint(model, base_url, api_key, timeout, retries)
        self.native_tools = native_tools
        self.settings = (
            {"logprobs": True, "return_token_ids": True} if token_ids else {}
        ) | settings

    async def __call__(self, request: Request) -> Generation:
        body = {"seed": request.seed % 2**31, **self.settings}
        if self.native_tools and request.tools:
            body["tools"] = list(request.tools)
        body = {name: value for name, value in body.items() if value is not None}
        messages, endpoint = _wire_messages(request), self.endpoint
        # The client's timeout is for each read, which a server that trickles bytes never reaches.
        deadline = endpoint.timeout * (endpoint.retries + 1) + _LONGEST_PAUSE * endpoint.retries
        try:
            async with asyncio.timeout(deadline):
                for _ in range(endpoint.retries + 1):
                    completion = await endpoint.chat_async(messages, **body)
                    if completion.finish_reason not in _ABANDONED:
                        return _generation(completion, request)
        except TimeoutError:
            raise Fault(f"{endpoint.address} did not answer within {deadline:g} s.") from None
        except Refused as refusal:
            if not request.history:  # the policy has written nothing, so it is not to blame
                raise
            raise ContextFull(str(refusal)) from None
        raise Fault(f"{endpoint.address} abandoned the reply ({completion.finish_reason}).")

    async def aclose(self) -> None:
        """Close the connections that the running event loop has opened."""
        await self.endpoint.aclose()


def _wire_messages(request: Request) -> list[dict[str, Any]]:
    """The context, with each native call as the server gave it and its result as a tool message."""
    messages: list[dict[str, Any]] = list(request.messages)
    replies = range(len(messages) - 2, 0, -2)
    for index, generation in zip(replies, reversed(request.history), strict=False):
        if messages[index]["role"] == "assistant" and (call := generation.tool_call):
            function = {"name": call["name"], "arguments": call["arguments"]}
            calls = [{"id": call["id"], "type": "function", "function": function}]
            result = messages[index + 1]["content"]
            messages[index] = {"role": "assistant", "content": call["content"], "tool_calls": calls}
            messages[index + 1] = {"role": "tool", "tool_call_id": call["id"], "content": result}
    return messages


def _generation(completion: Completion, request: Request) -> Generation:
    body = completion.body
    choice, usage = body["choices"][0], body.get("usage") or {}
    message = choice["message"]
    text, call = completion.text, None
    if message.get("tool_calls"):  # a turn serves one call, so any others are dropped
        text, call = _tool_call(message["tool_calls"][0], completion.text, request)
    tokens = (choice.get("logprobs") or {}).get("content") or []
    ids = choice.get("token_ids") or [_token_id(token) for token in tokens]
    logprobs = [token.get("logprob") for token in tokens]
    if None in ids:
        ids = []
    if None in logprobs or (ids and len(logprobs) != len(ids)):
        logprobs = []  # out of step with the ids, they would corrupt training unnoticed
    return Generation(
        text,
        stop_reason=completion.finish_reason or "stop",
        prompt_tokens=usage.get("prompt_tokens"),
        completion_tokens=usage.get("completion_tokens"),
        prompt_ids=body.get("prompt_token_ids") or choice.get("prompt_token_ids"),
        token_ids=ids or None,
        logprobs=logprobs or None,
        tool_call=call,
        reasoning=message.get("reasoning_content") or message.get("reasoning"),
    )


def _token_id(token: Mapping[str, Any]) -> int | None:
    """llama.cpp gives an `id`, and vLLM can write the token as `token_id:N`."""
    if isinstance(token.get("id"), int):
        return int(token["id"])
    prefix, _, number = str(token.get("token")).partition(":")
    return int(number) if prefix == "token_id" and number.isdecimal() else None


def _tool_call(
    native: Mapping[str, Any], content: str, request: Request
) -> tuple[str, dict[str, str] | None]:
    """The reply in the form that environments read, and the call if it is fit to be sent back."""
    function = native.get("function") or {}
    name, arguments = function.get("name"), function.get("arguments") or "{}"
    well_formed = _well_formed(arguments)
    call = {"name": name, "arguments": json.loads(well_formed) if well_formed else arguments}
    written = _TAG_START.sub(r"\\u003c", json.dumps(call, ensure_ascii=False))
    parts = [content, f"<tool_call>{written}</tool_call>"]
    if any(opening in content for opening in _CALL_OPENINGS):
        parts.reverse()
    text = "\n".join(filter(None, parts))
    # Servers reject a history that holds a malformed call. That would let the policy cause an
    # error, so such a call goes back as text.
    if not well_formed or all(tool["function"]["name"] != name for tool in request.tools):
        return text, None
    id = native.get("id") or f"call_{len(request.history)}"
    return text, {"id": id, "name": str(name), "arguments": well_formed, "content": content}


def _well_formed(arguments: Any) -> str | None:
    """The arguments as a JSON object that any server can read, if they are one."""
    try:
        parsed = json.loads(arguments) if isinstance(arguments, str) else arguments
        text = json.dumps(parsed, ensure_ascii=False, allow_nan=False)
        text.encode()
    except (ValueError, RecursionError):
        return None
    containers = sum(map(_JSON_STRING.sub("", text).count, "[{"))
    return text if isinstance(parsed, dict) and containers <= _MAX_CONTAINERS else None
