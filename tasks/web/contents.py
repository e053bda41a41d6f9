"""Invented names, and the base of the generated contents."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, Self

_SOUNDS = tuple(
    map(
        str.split,
        (
            "b br c cr d dr f g gl h k l m n p r s st t tr v z",
            "a e i o a e o ai ea u",
            "d l ld m n nd r rn rv s th v",
            "a an ar el en et ia in is on or us",
        ),
    )
)


class Shared:
    """Contents that never change, so that forks of an episode hold one copy between them."""

    __slots__ = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def namer(rng: Random) -> Callable[[], str]:
    """Gives names that no model can know anything about, and none of them twice."""
    used: set[str] = set()

    def name() -> str:
        while True:
            word = "".join([sounds[int(rng.random() * len(sounds))] for sounds in _SOUNDS])
            if word not in used:
                used.add(word)
                return word.capitalize()

    return name


def listed(items: Sequence[str]) -> str:
    """Items as a sentence has them: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
