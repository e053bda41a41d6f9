"""Puts plain, async and batching policies behind one awaitable call."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from verdictgym.core.errors import Fault, UsageError
from verdictgym.rollout.policy import Generation, Policy, Request

T = TypeVar("T")

# Threads start only as waiting calls need them. Past this many, the calls queue.
_MAX_THREADS = 1024


class Threads:
    """Runs the calls that may wait, off the event loop."""

    def __init__(self, concurrency: int) -> None:
        self._pool = ThreadPoolExecutor(min(concurrency, _MAX_THREADS), "verdictgym-rollout")

    async def call(self, blocking: bool, function: Callable[..., T], *arguments: Any) -> T:
        if not blocking:
            return function(*arguments)
        return await asyncio.wrap_future(self._pool.submit(function, *arguments))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


class BatchFailed(Exception):
    """Carries a batching policy's exception past the handlers that would blame one episode."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Asker:
    """Asks one policy on behalf of `askers` coroutines, each of which calls `leave` when done."""

    def __init__(self, policy: Policy, askers: int, threads: Threads, owns_loop: bool) -> None:
        self._policy: Any = policy
        self._batching = hasattr(policy, "generate_batch")
        if isinstance(policy, type) or not (self._batching or callable(policy)):
            raise UsageError(
                f"{policy!r:.80} is not a policy. Give a function from a request to a reply, "
                "or an object such as OraclePolicy()."
            )
        self._is_async = any(map(inspect.iscoroutinefunction, (policy, type(policy).__call__)))
        self._blocking: bool = getattr(policy, "blocking", True)
        self._askers = askers
        self._threads = threads
        self._owns_loop = owns_loop
        self._waiting: dict[int, tuple[Request, asyncio.Future[Any]]] = {}
        self._batch: asyncio.Task[None] | None = None

    async def ask(self, request: Request, position: int, env_blocks: bool) -> Generation:
        """The policy's reply. `position` orders the requests of a batch."""
        if self._batching:
            future = asyncio.get_running_loop().create_future()
            self._waiting[position] = request, future
            self._send_if_all_wait()
            reply = await future
        elif self._is_async:
            reply = await self._policy(request)
        else:
            reply = await self._threads.call(self._blocking or env_blocks, self._policy, request)
            if not isinstance(reply, str) and inspect.isawaitable(reply):
                reply = await reply
        if isinstance(reply, str):
            return Generation(reply)
        if isinstance(reply, Generation) and isinstance(reply.text, str):
            return reply
        raise UsageError(f"A policy must return a string or a Generation, not {reply!r:.80}.")

    def leave(self) -> None:
        self._askers -= 1
        self._send_if_all_wait()

    def _send_if_all_wait(self) -> None:
        if self._waiting and len(self._waiting) == self._askers:
            waiting = [self._waiting[position] for position in sorted(self._waiting)]
            self._waiting = {}
            self._batch = asyncio.create_task(self._answer(waiting))

    async def _answer(self, waiting: list[tuple[Request, asyncio.Future[Any]]]) -> None:
        requests = [request for request, _ in waiting]
        try:
            # On a loop of our own nothing else could run meanwhile, so the model keeps its thread.
            replies = await self._threads.call(
                not self._owns_loop, self._policy.generate_batch, requests
            )
            if inspect.isawaitable(replies):
                replies = await replies
            if len(replies) != len(requests):
                raise UsageError(
                    f"generate_batch gave {len(replies)} replies to {len(requests)} requests."
                )
        except Fault as fault:
            replies = [Fault(*fault.args) for _ in requests]
        except Exception as error:
            replies = [BatchFailed(error)] * len(requests)
        for (_, future), reply in zip(waiting, replies, strict=True):
            if not future.done():
                (future.set_exception if isinstance(reply, Exception) else future.set_result)(reply)
