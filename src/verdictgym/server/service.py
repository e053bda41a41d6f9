"""What all of a server's requests share: its limits, its counters and its threads."""

import asyncio
import json
from collections import Counter as Tally
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.requests import ClientDisconnect

from verdictgym.core.verdict import Verdict
from verdictgym.server.settings import Settings

T = TypeVar("T")

_DRAIN_POLL_SECONDS = 0.02


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sessions = 0
        self.pending = 0
        self.steps_running = 0
        self.draining = False
        # Threads start only when needed. With one for each session, none waits behind a slow tool.
        self._threads = ThreadPoolExecutor(settings.max_sessions, "verdictgym-session")

        self.registry = registry = CollectorRegistry()
        for name, meaning in (("sessions", "Open sessions"), ("pending", "Checks under way")):
            gauge = Gauge(f"verdictgym_{name}", meaning, registry=registry)
            gauge.set_function(lambda name=name: getattr(self, name))  # type: ignore[misc]
        self.verdicts = Counter("verdictgym_verdicts", "Verdicts", ["status"], registry=registry)
        self.episodes = Counter(
            "verdictgym_episodes", "Finished episodes", ["env_id", "result"], registry=registry
        )
        self.seconds = Histogram(
            "verdictgym_request_seconds", "Time to answer", ["route"], registry=registry
        )

    async def in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def count(self, verdicts: Iterable[Verdict]) -> None:
        for status, number in Tally(verdict.status for verdict in verdicts).items():
            self.verdicts.labels(status).inc(number)

    @contextmanager
    def batch(self, route: str, items: int) -> Iterator[None]:
        """Take on `items` checks, or answer 413 or 429."""
        if items > self.settings.max_batch:
            raise HTTPException(413, f"A batch may hold {self.settings.max_batch} items. Split it.")
        if self.pending + items > self.settings.max_pending:
            raise HTTPException(429, "The server is at capacity. Retry.", {"Retry-After": "1"})
        self.pending += items
        try:
            with self.seconds.labels(route).time():
                yield
        finally:
            self.pending -= items

    async def read_object(self, request: Request) -> dict[str, Any]:
        """The request's JSON object.

        Pydantic is not used here: it refuses lone surrogates, which a policy can write, and a
        policy must not be able to fail a whole batch.
        """
        limit = self.settings.max_body_bytes
        too_large = HTTPException(413, f"A body may hold {limit} bytes. Split the batch.")
        body = bytearray()
        try:
            async with asyncio.timeout(self.settings.idle_seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise too_large
            fields = json.loads(body)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The body did not arrive.") from None
        except (ValueError, RecursionError):
            raise HTTPException(400, "The body is not JSON.") from None
        if not isinstance(fields, dict):
            raise HTTPException(400, "The body must be a JSON object.")
        return fields

    async def drain(self) -> None:
        """Take no further step in any session, and wait for those under way to be answered."""
        self.draining = True
        while self.steps_running:
            await asyncio.sleep(_DRAIN_POLL_SECONDS)


def json_response(content: Any, status: int = 200) -> Response:
    """JSON in ASCII, since a lone surrogate has no UTF-8 form."""
    return Response(json.dumps(content), status, media_type="application/json")
