"""Reading moves that are lists of numbers, as the games on numbered grids take them."""

import re

# The words and marks that people put around coordinates, such as `r2c3=5` or `reveal (2, 3)`.
_NUMBER_LIST = re.compile(
    r"(?:[0-9\s,;:=|/.()\[\]+-]|row|column|col|reveal|open|[rc])*+", re.IGNORECASE
)
_NUMBER = re.compile(r"-?[0-9]+")
# Far more than the largest board needs, and it keeps every number short enough for `int`.
_MAX_CHARACTERS = 4_000


def read_groups(move: str, size: int) -> list[tuple[int, ...]] | None:
    """The numbers in `move`, `size` at a time; None if it holds anything else."""
    if len(move) > _MAX_CHARACTERS or not _NUMBER_LIST.fullmatch(move):
        return None
    numbers = _NUMBER.findall(move)
    if not numbers or len(numbers) % size:
        return None
    return list(zip(*[map(int, numbers)] * size, strict=True))
