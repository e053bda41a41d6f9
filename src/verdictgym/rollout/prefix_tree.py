"""Token sequences as a tree, so that a model computes what they share only once.

The nodes go through the model as one sequence. Each has its depth as its position, and attends
only to its ancestors, so its output is what it would be in a sequence of its own.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Path = NDArray[np.int64]


class PrefixTree:
    """One node for each distinct prefix, numbered in order of arrival."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, ids: Sequence[int]) -> Path:
        """The node of each of `ids`."""
        path: list[int] = []
        node = -1
        for token in ids:
            node = self._children.setdefault((node, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.depths.append(len(path))
            path.append(node)
        return np.array(path, dtype=np.int64)


def visibility(paths: Sequence[Path], nodes: int, first: int = 0) -> NDArray[np.bool_]:
    """For each node from `first` on, which of all `nodes` it may attend to."""
    visible = np.zeros((nodes - first, nodes), dtype=np.bool_)
    done = np.arange(nodes) < first
    for path in paths:
        depths = np.flatnonzero(~done[path])
        visible[np.ix_(path[depths] - first, path)] = depths[:, None] >= np.arange(len(path))
        done[path] = True
    return visible


def packs(sequences: Sequence[Sequence[int]], budget: int) -> Iterator[list[int]]:
    """The indices of `sequences`, in packs that share prefixes.

    A pack adds at most `budget` nodes to its first sequence. Attention costs the square of a
    pack's size, so one tree for everything would be slower than several.
    """
    order = sorted(range(len(sequences)), key=lambda index: tuple(sequences[index]))
    shared = [0, *(_shared(sequences[a], sequences[b]) for a, b in pairwise(order))]
    start = 0
    while start < len(order):
        end, added = start + 1, 0
        while end < len(order):
            added += len(sequences[order[end]]) - shared[end]
            if added > budget:
                # Cut where least is shared: between two groups, if the pack holds more than one.
                end = min(range(end, start + (end - start) // 3, -1), key=shared.__getitem__)
                break
            end += 1
        yield order[start:end]
        start = end


def _shared(one: Sequence[int], other: Sequence[int]) -> int:
    if one == other:
        return len(one)
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
