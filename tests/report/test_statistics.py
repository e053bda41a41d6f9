from collections import Counter
from itertools import combinations
from random import Random

import pytest

from verdictgym.report.statistics import clustered_interval, pass_at_k, wilson_interval

Z = 1.959963984540054


@pytest.mark.parametrize(("successes", "n"), [(1, 2), (1, 29), (81, 263), (999, 1000)])
def test_wilsons_ends_are_where_the_score_test_begins_to_reject(successes, n):
    scores = [(successes / n - p) / (p * (1 - p) / n) ** 0.5 for p in wilson_interval(successes, n)]
    assert scores == pytest.approx([Z, -Z])


def test_wilson_at_the_edges():
    assert wilson_interval(0, 20) == (0, pytest.approx(Z**2 / (20 + Z**2)))
    assert wilson_interval(20, 20) == (pytest.approx(20 / (20 + Z**2)), 1)
    assert wilson_interval(0, 0) == (0, 1)
    with pytest.raises(ValueError, match="3 successes in 2"):
        wilson_interval(3, 2)


def test_pass_at_k_is_the_share_of_all_subsets_that_hold_a_success():
    for n in range(1, 8):
        for successes in range(n + 1):
            for k in range(1, n + 1):
                subsets = list(combinations([True] * successes + [False] * (n - successes), k))
                expected = sum(map(any, subsets)) / len(subsets)
                assert pass_at_k(n, successes, k) == pytest.approx(expected)
    with pytest.raises(ValueError, match="pass@3"):
        pass_at_k(2, 1, 3)


@pytest.mark.parametrize("samples", [1, 8])
def test_samples_that_always_agree_are_worth_one(samples):
    tasks = {(samples, samples): 30, (samples, 0): 70}
    assert clustered_interval(tasks) == pytest.approx(wilson_interval(30, 100))


def test_the_interval_covers_the_truth_when_tasks_differ_and_a_naive_one_does_not():
    rng, covered, naively = Random(0), 0, 0
    for _ in range(400):
        chances = [rng.betavariate(0.3, 0.7) for _ in range(40)]
        wins = [sum(rng.random() < chance for _ in range(8)) for chance in chances]
        low, high = clustered_interval(Counter((8, count) for count in wins))
        covered += low <= 0.3 <= high
        low, high = wilson_interval(sum(wins), 320)
        naively += low <= 0.3 <= high
    assert 0.92 < covered / 400 < 0.98 and naively / 400 < 0.8
