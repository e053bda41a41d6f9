"""Chat completions from a server that the user names. There is no default one."""

import asyncio
import os
import re
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from verdictgym.core.errors import Fault, UsageError, describe

Message = Mapping[str, Any]

# The client insists on a key, and local servers ignore it.
_NO_KEY = "none"
_ERROR_CHARACTERS = 300
_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|too long|maximum model length", re.I)
# A client scans all of its connections at each request, so thousands are spread over several.
_REQUESTS_A_CLIENT = 64


@dataclass(slots=True)
class _Lane:
    client: Any
    in_flight: int = 0


# An async client belongs to the event loop that first used it.
_lanes: dict[tuple[asyncio.AbstractEventLoop, "Endpoint"], list[_Lane]] = {}


class Refused(Fault):
    """The server is well, but will not take these messages: too long, or filtered."""


@dataclass(frozen=True, slots=True)
class Completion:
    """The model's reply. `body` is the server's whole answer, with usage and any tool calls."""

    text: str
    finish_reason: str | None
    body: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A model behind an OpenAI-compatible server. Nothing is imported or opened until it is asked.

    `base_url` defaults to `OPENAI_BASE_URL` and `api_key` to `OPENAI_API_KEY`. Connection errors,
    429 and 5xx are tried `retries` more times, with back-off. A wrong key, model or path is a
    `UsageError`, and every other failure a `Fault`.
    """

    model: str
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 600.0
    retries: int = 2

    def __post_init__(self) -> None:
        url = (self.base_url or os.environ.get("OPENAI_BASE_URL", "")).strip()
        if not url:
            raise UsageError(
                "No endpoint is set. Give a base URL such as http://localhost:8000/v1, "
                "or set OPENAI_BASE_URL."
            )
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UsageError("The base URL must look like http://localhost:8000/v1.")
        key = (self.api_key or os.environ.get("OPENAI_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise UsageError("The API key holds a character that no key has. Copy it again.")
        object.__setattr__(self, "base_url", url)
        object.__setattr__(self, "api_key", key)

    @property
    def address(self) -> str:
        """The base URL without credentials or query, fit to be shown."""
        parts = urlsplit(self.base_url or "")
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def chat(self, messages: Sequence[Message], **settings: Any) -> Completion:
        """Ask the model. `settings` go into the request as they are, such as `temperature=0`."""
        create = _client(self, os.getpid()).chat.completions.with_raw_response.create
        try:
            return _completion(create(**self._request(messages, settings)).http_response.json())
        except Exception as error:
            raise self._fault(error) from None  # the cause may quote the key

    async def chat_async(self, messages: Sequence[Message], **settings: Any) -> Completion:
        """`chat`, on the running event loop."""
        lane = self._lane()
        create = lane.client.chat.completions.with_raw_response.create
        lane.in_flight += 1
        try:
            response = await create(**self._request(messages, settings))
            return _completion(response.http_response.json())
        except Exception as error:
            raise self._fault(error) from None
        finally:
            lane.in_flight -= 1

    async def aclose(self) -> None:
        """Close the connections that the running event loop has opened."""
        for lane in _lanes.pop((asyncio.get_running_loop(), self), ()):
            await lane.client.close()

    def _lane(self) -> "_Lane":
        """The first of this event loop's clients that has room for a request."""
        import openai

        key = asyncio.get_running_loop(), self
        if key not in _lanes:
            for stale in [old for old in list(_lanes) if old[0].is_closed()]:
                _lanes.pop(stale, None)
        lanes = _lanes.setdefault(key, [])
        for lane in lanes:
            if lane.in_flight < _REQUESTS_A_CLIENT:
                return lane
        http = openai.DefaultAsyncHttpxClient(verify=_certificates())
        lanes.append(_Lane(openai.AsyncOpenAI(**self._connection(), http_client=http)))
        return lanes[-1]

    def _connection(self) -> dict[str, Any]:
        return {
            "base_url": self.base_url,
            "api_key": self.api_key or _NO_KEY,
            "timeout": self.timeout,
            "max_retries": self.retries,
        }

    def _request(self, messages: Sequence[Message], settings: Mapping[str, Any]) -> dict[str, Any]:
        # As extra_body, the settings of any server pass, and the client does not walk the messages.
        body = {**settings, "messages": [_encodable(message) for message in messages]}
        return {"model": self.model, "messages": [], "extra_body": body}

    def _fault(self, error: Exception) -> Exception:
        import openai

        kind: type[Exception] = Fault
        if isinstance(error, openai.APITimeoutError):
            problem = f"did not answer within {self.timeout:g} s."
        elif isinstance(error, openai.APIConnectionError):
            problem = "cannot be reached. Start the server, or correct the base URL."
        elif isinstance(error, openai.AuthenticationError):
            # Its body may quote a part of the key.
            kind, problem = UsageError, "refused the key (401). Set OPENAI_API_KEY."
        elif isinstance(error, openai.APIStatusError):
            said = " ".join(error.response.text.split())
            problem = f"answered {error.status_code}: {said}"
            about_messages = _TOO_LONG.search(said) or "content_filter" in said
            if error.status_code == 413 or (error.status_code in (400, 422) and about_messages):
                kind = Refused
            elif error.status_code in (403, 404):
                kind, problem = UsageError, f"{problem} Check the model's name and the base URL."
        else:
            problem = f"sent something other than a chat completion ({describe(error)})."
        for secret in filter(None, (self.api_key, urlsplit(self.base_url or "").password)):
            problem = problem.replace(secret, "***")
        return kind(f"{self.address} {problem[:_ERROR_CHARACTERS]}")


@lru_cache(maxsize=32)
def _client(endpoint: Endpoint, process: int) -> Any:
    """Keyed on the process too, since a forked child must not share its parent's sockets."""
    import openai

    return openai.OpenAI(**endpoint._connection())


@cache
def _certificates() -> ssl.SSLContext:
    """Loading the trusted certificates costs as much as many requests, so clients share them."""
    import openai

    # From whichever HTTP library this openai is built on, so that both forms trust the same hosts.
    http = import_module(type(openai.DEFAULT_CONNECTION_LIMITS).__module__.partition(".")[0])
    context: ssl.SSLContext = http.create_ssl_context()
    return context


def _encodable(message: Message) -> Message:
    """A policy can write a lone surrogate, which UTF-8 cannot carry."""
    content = message.get("content")
    if isinstance(content, str) and not content.isascii():
        return {**message, "content": _SURROGATE.sub("\ufffd", content)}
    return message


def _completion(body: Mapping[str, Any]) -> Completion:
    choice = body["choices"][0]
    content = choice["message"].get("content") or ""
    if not isinstance(content, str):
        content = "".join(part.get("text", "") for part in content)
    return Completion(content, choice.get("finish_reason"), body)
