"""Invented names, and the base of the generated contents."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from random import Random
from typing import Any, Self, TypeVar

_T = TypeVar("_T")


def _joined(*sounds: str) -> tuple[str, ...]:
    return tuple(map("".join, product(*map(str.split, sounds))))


_STARTS = _joined("B Br C Cr D Dr F G Gl H K L M N P R S St T Tr V Z", "a e i o a e o ai ea u")
_ENDS = _joined("d l ld m n nd r rn rv s th v", "a an ar el en et ia in is on or us")


class Shared:
    """Contents that never change, so that forks of an episode hold one copy between them."""

    __slots__ = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def pick(rng: Random, items: Sequence[_T]) -> _T:
    """A cheaper `rng.choice`, since such draws are most of what a reset takes."""
    return items[int(rng.random() * len(items))]


def namer(rng: Random) -> Callable[[], str]:
    """Gives names that no model can know anything about, and none of them twice."""

    def names() -> Iterator[str]:
        used, random, starts, ends = set(), rng.random, len(_STARTS), len(_ENDS)
        while True:
            word = _STARTS[int(random() * starts)] + _ENDS[int(random() * ends)]
            if word not in used:
                used.add(word)
                yield word

    return names().__next__


def listed(items: Sequence[str]) -> str:
    """Items as a sentence has them: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
