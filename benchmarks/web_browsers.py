"""The in-process browser beside Chromium, on the same episodes of the three sites.

CPU time includes resets, and for Chromium its processes and Playwright's, but not their launch.
"""

import gc
import time
import tracemalloc
from contextlib import closing, suppress

import psutil

import verdictgym as vg

SITES = ("web/Shop-v0", "web/Wiki-v0", "web/Admin-v0")
EPISODES, SHARED_EPISODES = 100, 2
WARM_UP_SEED = 10**6


def cpu_seconds() -> float:
    times = psutil.Process().cpu_times()
    total = time.process_time() + times.children_user + times.children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return total


def oracle_replies(env: vg.Env, seed: int) -> list[str]:
    replies, (_, info) = [], env.reset(seed=seed)
    while "success" not in info:
        replies.append(env.oracle_action())
        *_, info = env.step(replies[-1])
    return replies


def rate(env: vg.Env, episodes: list[list[str]]) -> float:
    oracle_replies(env, WARM_UP_SEED)
    # Listing the processes takes longer than a short episode in the text browser.
    clock = cpu_seconds if env.blocking else time.process_time
    start = clock()
    for seed, replies in enumerate(episodes):
        env.reset(seed=seed)
        for reply in replies:
            *_, info = env.step(reply)
        assert info["success"]
    return sum(map(len, episodes)) / (clock() - start)


def kilobytes(env_id: str, difficulty: float) -> float:
    """What each of many finished episodes still holds. No parsed document is kept."""
    gc.collect()
    tracemalloc.start()
    envs = [vg.make(env_id, difficulty=difficulty) for _ in range(10)]
    for seed, env in enumerate(envs):
        oracle_replies(env, seed)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / len(envs) / 1000


def main() -> None:
    print(f"{'':14}{'steps a CPU second':>30}{'':8}{'kB an episode':>22}")
    print(f"{'':14}      text text, same chromium   ratio      default  hardest")
    for env_id in SITES:
        text = vg.make(env_id)
        episodes = [oracle_replies(text, seed) for seed in range(EPISODES)]
        overall, same = rate(text, episodes), rate(text, episodes[:SHARED_EPISODES])
        with closing(vg.make(env_id, browser="chromium")) as real:
            chromium = rate(real, episodes[:SHARED_EPISODES])
        print(
            f"{env_id:14}{overall:10,.0f}{same:11,.0f}{chromium:9.1f}{same / chromium:7.0f}x"
            f"{kilobytes(env_id, 0.5):13.0f}{kilobytes(env_id, 1):9.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
