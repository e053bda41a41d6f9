"""Estimates from counts."""

from math import prod, sqrt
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


def pass_at_k(n: int, successes: int, k: int) -> float:
    """The unbiased estimate, from `n` samples of one problem, that one of `k` succeeds."""
    if not (0 <= successes <= n and 1 <= k <= n):
        raise ValueError(f"pass@{k} cannot be estimated from {successes} successes in {n} samples.")
    if n - successes < k:
        return 1.0
    return 1.0 - prod(1 - k / size for size in range(n - successes + 1, n + 1))
