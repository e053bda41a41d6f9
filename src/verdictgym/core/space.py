"""The space of all strings."""

import string
from typing import Any

from gymnasium import Space

_SAMPLE_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \n"
_MAX_SAMPLE_LENGTH = 32


class TextSpace(Space[str]):
    """Any string. Gymnasium's own `Text` rejects spaces, newlines and the empty string."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        length = self.np_random.integers(_MAX_SAMPLE_LENGTH + 1)
        picks = self.np_random.integers(len(_SAMPLE_CHARACTERS), size=length)
        return "".join(_SAMPLE_CHARACTERS[pick] for pick in picks)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TextSpace)

    def __repr__(self) -> str:
        return "TextSpace()"
