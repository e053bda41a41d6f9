"""Estimates from counts."""

from collections.abc import Mapping
from math import fsum, prod, sqrt
from statistics import NormalDist


def wilson_interval(successes: float, n: float, confidence: float = 0.95) -> tuple[float, float]:
    """The Wilson score interval of a proportion. With no trials it is all of 0 to 1."""
    if not 0 <= successes <= n:
        raise ValueError(f"There cannot be {successes} successes in {n} trials.")
    if not n:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (successes + z * z / 2) / (n + z * z)
    half = z * sqrt(successes * (n - successes) / n + z * z / 4) / (n + z * z)
    # Rounding would leave the ends a hair away from 0 and 1.
    return centre - half if successes else 0.0, centre + half if successes < n else 1.0


def clustered_interval(tasks: Mapping[tuple[int, int], int]) -> tuple[float, float]:
    """The 95% interval of a success rate, from how many tasks had each (samples, successes).

    Samples of one task tend to agree, so they are worth less than as many fresh tasks. This is
    Wilson's interval at the number of independent trials that the spread between tasks implies.
    """
    count = sum(times for (n, _), times in tasks.items() if n)
    trials = sum(n * times for (n, _), times in tasks.items())
    if not trials:
        return 0.0, 1.0
    rate = sum(successes * times for (_, successes), times in tasks.items()) / trials
    effective: float = count
    if count > 1 and 0 < rate < 1:
        spread = fsum(times * (wins - rate * n) ** 2 for (n, wins), times in tasks.items())
        variance = spread / trials**2 * count / (count - 1)
        effective = max(count, min(trials, rate * (1 - rate) / variance if variance else trials))
    return wilson_interval(rate * effective, effective)


def pass_at_k(n: int, successes: int, k: int) -> float:
    """The unbiased estimate, from `n` samples of one problem, that one of `k` succeeds."""
    if not (0 <= successes <= n and 1 <= k <= n):
        raise ValueError(f"pass@{k} cannot be estimated from {successes} successes in {n} samples.")
    if n - successes < k:
        return 1.0
    return 1.0 - prod(1 - k / size for size in range(n - successes + 1, n + 1))
