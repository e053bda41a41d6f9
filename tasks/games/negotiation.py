"""Dividing a pool of items. A share is how many of each kind one side gets."""

from collections.abc import Iterator, Sequence
from itertools import product
from operator import mul, sub

Share = tuple[int, ...]


def worth(share: Share, values: Share) -> int:
    return sum(map(mul, share, values))


def rest(pool: Share, share: Share) -> Share:
    return tuple(map(sub, pool, share))


def shares(pool: Share) -> Iterator[Share]:
    return product(*(range(count + 1) for count in pool))


def least_shares(pool: Share, values: Share, need: int) -> list[Share]:
    """The shares that are worth `need`, and would not be without any one of their items."""
    least = []
    for share in shares(pool):
        spare = worth(share, values) - need
        if spare >= 0 and all(value > spare for value, n in zip(values, share, strict=True) if n):
            least.append(share)
    return least


def demand(pool: Share, values: Share, need: int) -> Share:
    """The fewest items that are worth `need`."""
    return min(least_shares(pool, values, need), key=sum)


def next_offer(
    pool: Share, values: Share, need: int, refused: Sequence[Share], demands: Sequence[Share]
) -> Share:
    """A share worth `need`, not yet refused, that leaves the most of what the other side asks."""
    keenness = [
        1 + sum(asked[kind] for asked in demands) / count for kind, count in enumerate(pool)
    ]
    return min(
        least_shares(pool, values, need),
        key=lambda share: (refused.count(share), sum(map(mul, share, keenness))),
    )
