"""Runs many episodes at once. Each advances on its own, so a slow one holds up no other."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, TypeVar

from verdictgym.core.errors import UsageError
from verdictgym.core.options import check_options, check_range
from verdictgym.core.task import TaskRow
from verdictgym.rollout.asking import Asker, BatchFailed, Threads
from verdictgym.rollout.episode import Episode, Midpoint, Player, Settings
from verdictgym.rollout.policy import Policy
from verdictgym.rollout.trajectory import Trajectory

T = TypeVar("T")
Record = Callable[[int, list[Trajectory]], object]
OnFinish = Callable[[Trajectory], object] | None


def run_episodes(
    rows: Iterable[TaskRow],
    policy: Policy,
    *,
    samples: int = 1,
    on_finish: OnFinish = None,
    **settings: Any,
) -> list[Trajectory]:
    """A group of `samples` episodes on each row, in order. `settings` are those of `Settings`.

    `on_finish` is given each trajectory as soon as it ends.
    """
    episodes, checked = _groups(rows, samples), checked_settings(settings)
    return run_to_end(_collect(episodes, policy, checked, on_finish, owns_loop=True))


async def run_episodes_async(
    rows: Iterable[TaskRow],
    policy: Policy,
    *,
    samples: int = 1,
    on_finish: OnFinish = None,
    **settings: Any,
) -> list[Trajectory]:
    """`run_episodes` on the caller's event loop."""
    return await _collect(_groups(rows, samples), policy, checked_settings(settings), on_finish)


def branch(
    trajectory: Trajectory, turn: int, policy: Policy, *, samples: int = 1, **settings: Any
) -> list[Trajectory]:
    """A group of episodes that share the first `turn` turns of `trajectory`, then go their way."""
    return run_to_end(_branch(trajectory, turn, policy, samples, settings, owns_loop=True))


async def branch_async(
    trajectory: Trajectory, turn: int, policy: Policy, *, samples: int = 1, **settings: Any
) -> list[Trajectory]:
    """`branch` on the caller's event loop."""
    return await _branch(trajectory, turn, policy, samples, settings, owns_loop=False)


def checked_settings(settings: dict[str, Any]) -> Settings:
    check_options(Settings, settings, "rollout")
    return Settings(**settings)


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on a loop of its own, even where one is running already, as in a notebook."""
    if not _in_event_loop():
        try:
            return asyncio.run(work)
        finally:
            if inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
                work.close()  # Ctrl-C came first, and Python would warn that it was never awaited
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.get_loop().run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(task.cancel)
            raise


async def drive(
    episodes: Iterable[Episode],
    count: int,
    policy: Policy,
    settings: Settings,
    record: Record,
    *,
    owns_loop: bool = False,
) -> None:
    """Play `count` episodes, taking each as room frees up, and keep nothing once it is recorded."""
    if not count:
        return
    if settings.executor == "ray":
        from verdictgym.rollout.cluster import drive_on_ray

        await drive_on_ray(episodes, count, policy, settings, record)
        return
    players = min(settings.concurrency, count)
    threads = Threads(players)
    asker = Asker(policy, players, threads, owns_loop)
    waiting = iter(episodes)
    warned: set[type] = set()

    async def work() -> None:
        player = Player(asker, threads, settings, warned)
        try:
            for episode in waiting:
                record(episode.position, await player.play(episode))
                # With an instant policy nothing else would yield, not even to a cancellation.
                await asyncio.sleep(0)
            asker.leave()
        finally:
            await player.close()

    try:
        await run_together([work() for _ in range(players)])
    except BatchFailed as failure:
        raise failure.error from failure.error.__cause__
    finally:
        threads.close()
        if owns_loop and hasattr(policy, "aclose"):  # its connections cannot outlive this loop
            await policy.aclose()


async def run_together(work: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run coroutines side by side. The first failure stops the rest, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in work:
                group.create_task(coroutine)
    except BaseExceptionGroup as failures:
        first = failures.exceptions[0]
    else:
        return
    raise first


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _groups(rows: Iterable[TaskRow], samples: int) -> list[Episode]:
    check_range("samples", samples, 1)
    return [
        Episode(group * samples + sample, row, group, sample)
        for group, row in enumerate(_rows(rows))
        for sample in range(samples)
    ]


def _rows(rows: Iterable[Any]) -> Iterator[TaskRow]:
    for row in [rows] if isinstance(rows, TaskRow) else rows:
        yield row if isinstance(row, TaskRow) else TaskRow.from_dict(row)


async def _collect(
    episodes: list[Episode],
    policy: Policy,
    settings: Settings,
    on_finish: OnFinish,
    *,
    owns_loop: bool = False,
) -> list[Trajectory]:
    finished: dict[int, list[Trajectory]] = {}

    def record(position: int, trajectories: list[Trajectory]) -> None:
        finished[position] = trajectories
        if on_finish is not None:
            for trajectory in trajectories:
                on_finish(trajectory)

    await drive(episodes, len(episodes), policy, settings, record, owns_loop=owns_loop)
    return [trajectory for episode in episodes for trajectory in finished[episode.position]]


async def _branch(
    trajectory: Trajectory,
    turn: int,
    policy: Policy,
    samples: int,
    keywords: dict[str, Any],
    *,
    owns_loop: bool,
) -> list[Trajectory]:
    inherited = {"system": trajectory.system, "window": trajectory.window}
    settings = checked_settings(inherited | keywords)
    if trajectory.role is not None or settings.self_play:
        raise UsageError("One side of a self-play game cannot be branched. Fork the game instead.")
    check_range("turn", turn, 0, max(len(trajectory.turns) - 1, 0))
    episodes = _groups([trajectory.row], samples)
    with closing(settings.make_env(trajectory.row)) as env:

        def play_up_to_turn() -> Midpoint:
            prompt, _ = env.reset(**trajectory.row.reset_arguments)
            for number, played in enumerate(trajectory.turns[:turn], 1):
                _, reward, terminated, truncated, _ = env.step(played.reply)
                if terminated or truncated or reward != played.reward:
                    raise UsageError(
                        f"Turn {number} no longer plays as recorded. Branch before it."
                    )
            return Midpoint(env, prompt, trajectory.turns[:turn])

        start = await asyncio.to_thread(play_up_to_turn)
        episodes = [replace(one, group=trajectory.group, start=start) for one in episodes]
        return await _collect(episodes, policy, settings, None, owns_loop=owns_loop)
