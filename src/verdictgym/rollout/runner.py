"""Runs episodes, each advancing on its own."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from verdictgym.core.env import Env
from verdictgym.core.errors import UsageError, describe
from verdictgym.core.options import check_range
from verdictgym.core.registry import make
from verdictgym.core.seeding import derive_seed
from verdictgym.core.task import TaskRow
from verdictgym.core.verdict import Check, Verdict
from verdictgym.rollout.asking import Asker, BatchFailed, Threads
from verdictgym.rollout.policy import ContextFull, Policy, Request
from verdictgym.rollout.trajectory import Trajectory, Turn, conversation
from verdictgym.verifiers.backend import run_checks

T = TypeVar("T")


def make_from_row(row: TaskRow) -> Env:
    return make(row.env_id, **row.options)


@dataclass(frozen=True, slots=True)
class Settings:
    seed: int = 0
    concurrency: int = 256
    system: str | None = None
    window: int | None = None
    make_env: Callable[[TaskRow], Env] = make_from_row

    def __post_init__(self) -> None:
        check_range("concurrency", self.concurrency, 1)
        check_range("window", self.window, 1)


def run_episodes(
    rows: Iterable[TaskRow], policy: Policy, *, samples: int = 1, **settings: Any
) -> list[Trajectory]:
    """`samples` episodes on each row, in order."""
    return _run_sync(_collect(list(rows), policy, samples, Settings(**settings), True))


async def run_episodes_async(
    rows: Iterable[TaskRow], policy: Policy, *, samples: int = 1, **settings: Any
) -> list[Trajectory]:
    """`run_episodes`, for a running event loop."""
    return await _collect(list(rows), policy, samples, Settings(**settings), False)


def _run_sync(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


async def _collect(
    rows: Sequence[TaskRow], policy: Policy, samples: int, settings: Settings, owns_loop: bool
) -> list[Trajectory]:
    jobs = enumerate((row, g, s) for g, row in enumerate(rows) for s in range(samples))
    done: dict[int, Trajectory] = {}
    count = min(settings.concurrency, len(rows) * samples) or 1
    threads = Threads(count)
    asker = Asker(policy, count, threads, owns_loop)
    tasks = [asyncio.create_task(_work(jobs, asker, threads, settings, done)) for _ in range(count)]
    try:
        await asyncio.gather(*tasks)
    except BatchFailed as failure:
        raise failure.__cause__ or failure from None
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        threads.close()
    return [done[position] for position in sorted(done)]


async def _work(
    jobs: Iterator[tuple[int, tuple[TaskRow, int, int]]],
    asker: Asker,
    threads: Threads,
    settings: Settings,
    done: dict[int, Trajectory],
) -> None:
    for position, (row, group, sample) in jobs:
        env = settings.make_env(row)
        prompt, _ = await threads.call(env.blocking, partial(env.reset, **row.reset_arguments))
        turns: list[Turn] = []
        end = partial(Trajectory, row, prompt, turns, group=group, sample=sample,
                      system=settings.system, tools=env.tools, window=settings.window)  # fmt: skip
        while position not in done:
            request = Request(
                conversation(settings.system, prompt, turns, settings.window),
                env.tools,
                env,
                derive_seed(settings.seed, row.seed, group, sample, len(turns)),
                [turn.generation for turn in turns],
                settings.window is not None and len(turns) > settings.window,
            )
            try:
                generation = await asker.ask(request, position)
            except ContextFull:
                done[position] = end("truncated", False)
                break
            except (UsageError, BatchFailed):
                raise
            except Exception as error:
                done[position] = end("error", None, Verdict.error(describe(error)), describe(error))
                break
            step = await threads.call(env.blocking, env.begin_step, generation.text)
            verdict = None
            if isinstance(step, Check):
                [verdict] = await threads.call(True, run_checks, [step])
                step = env.finish_step(verdict)
            text, reward, terminated, truncated, info = step
            verdict = info.get("verdict", verdict)
            turns.append(Turn(generation, text, reward, info["valid"], info["rewards"], verdict))
            if terminated:
                done[position] = end("terminated", info["success"], verdict)
            elif truncated:
                done[position] = end("error", None, verdict, info.get("error"))
        await threads.call(env.blocking, env.close)
    asker.leave()
