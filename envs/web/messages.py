"""What passes between a browser and a site: addresses, requests and responses."""

from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode


class Request(NamedTuple):
    """`target` is a path and its query; `body` is a form, URL-encoded."""

    method: str
    target: str
    cookie: str = ""
    body: str = ""


class Response(NamedTuple):
    status: int
    body: str | bytes = ""
    headers: Mapping[str, str] = {}


Application = Callable[[Request], Response]


def canonical(target: str) -> str:
    """The one spelling of a path and query, since browsers differ in what they escape."""
    path, _, query = target.partition("#")[0].partition("?")
    segments: list[str] = []
    for segment in unquote(path).replace("\\", "/").split("/"):
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(segment)
    path = "/" + quote("/".join(segments))
    query = query and urlencode(sorted(dict(parse_qsl(query)).items()))
    return f"{path}?{query}" if query else path


def link(path: str, /, **query: object) -> str:
    """A canonical address, without the parameters that are empty."""
    pairs = sorted((name, value) for name, value in query.items() if value)
    return f"{path}?{urlencode(pairs)}" if pairs else path
