"""How much better than expected each action was. Pure functions of numbers."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Rewards this close differ only by rounding, which standardising would blow up into a signal.
FLAT = 1e-6
# Keeps a nearly flat group's advantages small. It is also TRL's value.
_MIN_DEVIATION = 1e-4


def discounted_returns(rewards: Sequence[float], gamma: float) -> list[float]:
    """For each turn, its reward plus the discounted rewards after it."""
    returns = list(rewards)
    for turn in reversed(range(len(returns) - 1)):
        returns[turn] += gamma * returns[turn + 1]
    return returns


def relative(
    returns: ArrayLike, keys: Sequence[Hashable], baseline: Literal["mean", "leave_one_out"]
) -> Floats:
    """Each return less the mean of those with its key, or of the others with its key."""
    values = np.asarray(returns, dtype=np.float64)
    advantages = np.zeros_like(values)
    for members in _members(keys):
        group = values[members]
        if np.ptp(group) > FLAT:
            factor = len(group) / (len(group) - 1) if baseline == "leave_one_out" else 1
            advantages[members] = factor * (group - group.mean())
    return advantages


def standardized(advantages: ArrayLike, keys: Sequence[Hashable]) -> Floats:
    """The advantages with mean 0 and deviation 1 among those that share a key."""
    values = np.asarray(advantages, dtype=np.float64)
    scaled = np.zeros_like(values)
    for members in _members(keys):
        group = values[members]
        if np.ptp(group) > FLAT:
            scaled[members] = (group - group.mean()) / (group.std(ddof=1) + _MIN_DEVIATION)
    return scaled


def gae(
    rewards: Sequence[float],
    lengths: Sequence[int],
    values: Sequence[float],
    gamma: float,
    gae_lambda: float,
) -> list[float]:
    """Generalised advantage estimates for the tokens that a policy wrote in one episode.

    `rewards` and `lengths` have an entry for each turn, and `values` one for each token. A turn's
    reward is paid at its last token, and only there does `gamma` apply. Observations are not
    steps: the last token of a reply is followed by the first of the next.
    """
    advantages = [0.0] * len(values)
    token, following_value, following = len(values), 0.0, 0.0
    for reward, length in zip(reversed(rewards), reversed(lengths), strict=True):
        for paid, discount in [(reward, gamma)] + [(0.0, 1.0)] * (length - 1):
            token -= 1
            surprise = paid + discount * following_value - values[token]
            following = advantages[token] = surprise + discount * gae_lambda * following
            following_value = values[token]
    return advantages


def _members(keys: Sequence[Hashable]) -> list[list[int]]:
    members = defaultdict(list)
    for index, key in enumerate(keys):
        members[key].append(index)
    return list(members.values())
