"""The share of a plain loop's rate that a vector environment keeps, beside Gymnasium's own."""

import time
from functools import partial
from statistics import median

from gymnasium.vector import SyncVectorEnv

import verdictgym as vg
from verdictgym.rollout import VectorEnv

ENVS, STEPS, ROUNDS = 1024, 10, 7


def looping(envs):
    """A step of a plain loop that resets by hand. It is given a list of environments."""

    def step(actions):
        for env, action in zip(envs, actions, strict=True):
            if env.step(action)[2]:
                env.reset()

    return step


def measure(env_id):
    build = partial(vg.make, env_id)
    kinds = {"ours": VectorEnv, "Gymnasium's": SyncVectorEnv, "loop": SyncVectorEnv}
    made = {name: kind([build] * ENVS, autoreset_mode="SameStep") for name, kind in kinds.items()}
    steps = {name: envs.step for name, envs in made.items()}
    steps["loop"] = looping(made["loop"].envs)
    # One environment in a loop stays in the processor's cache, which 1,024 cannot.
    single = build()
    single.reset(seed=0)
    for envs in made.values():
        envs.reset(seed=0)
    seconds = {name: [] for name in [*steps, "single"]}
    for _ in range(ROUNDS):
        script = record(made["loop"].envs)
        for name, step in steps.items():
            start = time.process_time()
            for actions in script:
                step(actions)
            seconds[name].append(time.process_time() - start)
        twin = single.fork()
        actions = [play_randomly(twin) for _ in range(ENVS * STEPS)]
        start = time.process_time()
        looping([single] * len(actions))(actions)
        seconds["single"].append(time.process_time() - start)
    return seconds


def play_randomly(env):
    action = env.random_action()
    if env.step(action)[2]:
        env.reset()
    return action


def record(envs):
    """The next actions, chosen on copies so that choosing is not timed."""
    twins = [env.fork() for env in envs]
    return [[play_randomly(twin) for twin in twins] for _ in range(STEPS)]


if __name__ == "__main__":
    for env_id in "games/GuessNumber-v0", "math/Arithmetic-v0":
        seconds = measure(env_id)
        print(f"{env_id}, {ENVS:,} environments, CPU time, medians of {ROUNDS} rounds:")
        for name in "ours", "Gymnasium's":
            shares = [
                median(a / b for a, b in zip(seconds[plain], seconds[name], strict=True))
                for plain in ("loop", "single")
            ]
            print(
                f"  {name}: {ENVS * STEPS / median(seconds[name]):,.0f} steps a second, "
                f"{shares[0]:.0%} of a loop over them, {shares[1]:.0%} of a loop on one"
            )
