"""The episode runner: throughput beside lock-step rollouts, CPU a turn, scale and memory."""

import asyncio
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from random import Random

import verdictgym as vg
from verdictgym.report.evaluation import evaluate
from verdictgym.rollout import OraclePolicy, VectorEnv, run_episodes

GUESS = "games/GuessNumber-v0"
SLOTS, EPISODES = 64, 512
REPLY_SECONDS, TOOL_SECONDS, SIGMA = 0.02, 0.01, 1.0


def latency(median, *identity):
    """Log-normal, with the 99th percentile at ten times the median; the same on both sides."""
    return median * Random(repr(identity)).lognormvariate(0, SIGMA)


class SlowSearch(vg.Env):
    """Two to eight turns, all but the last a slow tool call."""

    default_turns = 8
    own_tools = (vg.ToolSpec("search", "Search.", {"query": {"type": "string"}}),)

    def start(self, rng):
        self.problem, self.hops = rng.random(), rng.randint(1, 7)
        return "Search until you know."

    def use_tool(self, call):
        time.sleep(latency(TOOL_SECONDS, "tool", self.problem, self.turn))
        return vg.Outcome.going("A result.")

    def play(self, move):
        return vg.Outcome.won("Correct.")

    def oracle_move(self):
        return "done" if self.turn == self.hops else vg.ToolCall("search", {"query": "more"})


async def slow_reply(env):
    await asyncio.sleep(latency(REPLY_SECONDS, "reply", env.problem, env.turn))
    return env.oracle_action()


async def lock_step():
    """The best case for lock step: replies and tools run side by side, and no slot is left idle."""
    envs, turns, finished = VectorEnv([SlowSearch] * SLOTS, autoreset_mode="same_step"), 0, 0
    envs.reset(seed=0)
    while finished < EPISODES:
        _, _, terminated, _, _ = envs.step(await asyncio.gather(*map(slow_reply, envs.envs)))
        turns, finished = turns + SLOTS, finished + terminated.sum()
    envs.close()
    return turns


def independent():
    async def policy(request):
        return await slow_reply(request.env)

    rows = [vg.TaskRow("bench/SlowSearch-v0", {}, seed) for seed in range(EPISODES)]
    return turns_in(run_episodes(rows, policy, concurrency=SLOTS, make_env=lambda _: SlowSearch()))


def turns_in(trajectories):
    assert all(one.success for one in trajectories)
    return sum(len(one.turns) for one in trajectories)


def per_turn(work, clock):
    start = clock()
    turns = work()
    return (clock() - start) / turns


def throughput():
    locked = 1 / per_turn(lambda: asyncio.run(lock_step()), time.perf_counter)
    free = 1 / per_turn(independent, time.perf_counter)
    print(f"Long-tailed latencies, {SLOTS} episodes at once, turns a second:")
    print(f"  lock step {locked:,.0f}, runner {free:,.0f}: {free / locked:.1f}x")


def overhead():
    rows = [vg.TaskRow(GUESS, {}, seed) for seed in range(8192)]
    waiting = most = 0

    async def asynchronous(request):
        nonlocal waiting, most
        waiting += 1
        most = max(most, waiting)
        await asyncio.sleep(0)
        waiting -= 1
        return request.env.oracle_action()

    class Batching:
        def generate_batch(self, requests):
            return [request.env.oracle_action() for request in requests]

    def plain_loop():
        env, turns = vg.make(GUESS), 0
        for row in rows:
            env.reset(seed=row.seed)
            while not env.step(env.oracle_action())[2]:
                pass
            turns += env.turn
        return turns

    def runner(policy):
        return turns_in(run_episodes(rows, policy, concurrency=4096))

    print("CPU ms a turn at concurrency 4,096, the game's own work included:")
    for name, work in {
        "no runner": plain_loop,
        "oracle": partial(runner, OraclePolicy()),
        "async policy": partial(runner, asynchronous),
        "batching policy": partial(runner, Batching()),
        "plain function, on threads": partial(runner, lambda r: r.env.oracle_action()),
    }.items():
        print(f"  {name}: {1000 * per_turn(work, time.process_time):.3f}")
    print(f"  most episodes waiting on the async policy at once: {most:,}")


def memory():
    def peak(label):
        print(f"  {label}: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f}")

    def progress(finished, total):
        if finished in (10_000, 50_000, 100_000):
            peak(f"after {finished:,} episodes")

    print("Peak memory of an evaluation, MiB:")
    with tempfile.TemporaryDirectory() as out:
        options = {"difficulty": 0}
        evaluate(GUESS, OraclePolicy(), out, options=options, episodes=100_000, progress=progress)
    peak("after the summary")


if __name__ == "__main__":
    if sys.argv[1:] == ["memory"]:
        memory()
    else:
        # First, and in a process of its own, since a peak is inherited and never falls.
        subprocess.run([sys.executable, __file__, "memory"], check=True)
        throughput()
        overhead()
