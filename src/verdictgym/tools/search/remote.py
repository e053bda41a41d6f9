"""A client for Search-R1's retrieval server."""

import os
import time
from functools import cache
from typing import Any

import httpx

from verdictgym.core.errors import Fault, UsageError, describe
from verdictgym.tasks.search.passages import Passage, from_contents

_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5.0
_TRY_AGAIN = {408, 429, 500, 502, 503, 504}


class RemoteRetriever:
    def __init__(self, url: str, timeout: float, retries: int) -> None:
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL:
            parsed = httpx.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise UsageError("'retriever' must be a URL, such as http://127.0.0.1:8000/retrieve.")
        if parsed.path == "/":
            parsed = parsed.copy_with(path="/retrieve")
        self.url, self.timeout, self.retries = str(parsed), timeout, retries
        # Without a password or a token, since messages end up in trajectories.
        self.address = str(parsed.copy_with(userinfo=b"", query=None))

    def search(self, query: str, topk: int) -> list[Passage]:
        body = {"queries": [query], "topk": topk, "return_scores": True}
        for attempt in range(self.retries + 1):
            if attempt:
                time.sleep(min(_FIRST_PAUSE * 2 ** (attempt - 1), _LONGEST_PAUSE))
            try:
                response = _client(os.getpid()).post(self.url, json=body, timeout=self.timeout)
            except httpx.RequestError as error:
                trouble = describe(error)
                continue
            if response.is_success:
                return self._read(response)
            trouble = f"status {response.status_code}"
            if response.status_code not in _TRY_AGAIN:
                break
        raise Fault(
            f"The retriever at {self.address} failed ({trouble}). Check that it is running."
        )

    def _read(self, response: httpx.Response) -> list[Passage]:
        try:
            [hits] = response.json()["result"]
            return [_passage(hit.get("document", hit)) for hit in hits]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Fault(
                f"The retriever at {self.address} did not answer as Search-R1's server does."
            ) from None


def _passage(document: Any) -> Passage:
    id = document.get("id", "")
    if "contents" in document:
        found = from_contents(id, document["contents"])
    else:
        found = Passage(str(id), str(document.get("title") or ""), document["text"].strip())
    return Passage(*(part.encode(errors="replace").decode() for part in found))


@cache
def _client(process: int) -> httpx.Client:
    """One pool for each process, since a forked child must not share its parent's sockets."""
    return httpx.Client(limits=httpx.Limits(max_connections=None, max_keepalive_connections=64))
