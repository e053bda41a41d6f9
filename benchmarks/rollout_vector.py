"""The share of a plain loop's rate that a vector environment keeps, beside Gymnasium's own.

There are two plain loops: over as many environments, and on a single one, which has the advantage
of staying in the processor's cache. Every side resets at once when an episode ends.
"""

import time
from functools import partial
from statistics import median

from gymnasium.vector import SyncVectorEnv

import verdictgym as vg
from verdictgym.rollout import VectorEnv

ENVS, ROUNDS = 1024, 9
# Steps in a round: a cheap game, where overhead shows most, and one with a verifier.
STEPS = {"games/GuessNumber-v0": 10, "math/Arithmetic-v0": 1}


def started(env_id, count):
    envs = [vg.make(env_id) for _ in range(count)]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    return envs


def loop(envs, actions):
    for env, action in zip(envs, actions, strict=True):
        if env.step(action)[2]:
            env.reset()


def next_actions(twins):
    """Chosen on identical environments, so that choosing is not timed."""
    actions = []
    for twin in twins:
        actions.append(twin.random_action())
        loop([twin], actions[-1:])
    return actions


def measure(env_id):
    """CPU seconds of each side in each round."""
    many_twins, one_twin = started(env_id, ENVS), started(env_id, 1) * ENVS
    steps = {
        "many": partial(loop, started(env_id, ENVS)),
        "one": partial(loop, started(env_id, 1) * ENVS),
    }
    for name, kind in ("ours", VectorEnv), ("Gymnasium's", SyncVectorEnv):
        envs = kind([partial(vg.make, env_id)] * ENVS, autoreset_mode="SameStep")
        envs.reset(seed=0)
        steps[name] = envs.step
    seconds = {name: [] for name in steps}
    for _ in range(ROUNDS):
        for_many, for_one = (
            [next_actions(twins) for _ in range(STEPS[env_id])] for twins in (many_twins, one_twin)
        )
        for name, step in steps.items():
            start = time.process_time()
            for actions in for_one if name == "one" else for_many:
                step(actions)
            seconds[name].append(time.process_time() - start)
    return seconds


if __name__ == "__main__":
    for env_id, steps in STEPS.items():
        seconds = measure(env_id)
        print(f"{env_id}, {ENVS:,} environments, CPU time, medians of {ROUNDS} rounds:")
        for name in "ours", "Gymnasium's":
            many, one = (
                median(a / b for a, b in zip(seconds[plain], seconds[name], strict=True))
                for plain in ("many", "one")
            )
            print(
                f"  {name}: {ENVS * steps / median(seconds[name]):,.0f} steps a second, "
                f"{many:.0%} of a loop over as many, {one:.0%} of a loop on one"
            )
