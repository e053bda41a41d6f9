"""Connect Four on bitboards, with a search for forced wins.

Column c holds the bits from 7c up, bottom first. Its seventh bit stays clear, so that no line of
four wraps around an edge. A position is the mover's discs and all discs.
"""

from random import Random

ROWS, COLUMNS = 6, 7
_BOTTOM = sum(1 << 7 * column for column in range(COLUMNS))
FULL = _BOTTOM * 0b111111
_CENTER_FIRST = (3, 2, 4, 1, 5, 0, 6)
# A random game seldom holds a forced win sooner, and looking for one is the costly part.
_FIRST_LOOK = 10
# A later start would leave no room to recover from a slip.
_LAST_LOOK = 24


def cell(row: int, column: int) -> int:
    return 1 << 7 * column + row


def landing(filled: int, column: int) -> int:
    """The cell where a disc dropped in `column` stops; 0 if the column is full."""
    return (filled + _BOTTOM) & 0b111111 << 7 * column


def open_columns(filled: int) -> list[int]:
    return [column for column in _CENTER_FIRST if landing(filled, column)]


def threats(discs: int, filled: int) -> int:
    """The cells that can be played now, and that would give `discs` four in a line."""
    return _completing(discs) & (filled + _BOTTOM)


def _completing(discs: int) -> int:
    """The cells, taken or not, that make four in a line with `discs`."""
    found = discs << 1 & discs << 2 & discs << 3
    for step in (6, 7, 8):
        after, before = discs << step, discs >> step
        found |= after & discs << 2 * step & (discs << 3 * step | before)
        found |= before & discs >> 2 * step & (discs >> 3 * step | after)
    return found & FULL


def forcing_column(mine: int, filled: int, moves: int) -> int | None:
    """A column with which the mover wins within `moves` moves against any defence, if any."""
    if now := threats(mine, filled):
        return (now.bit_length() - 1) // 7
    if moves > 1:
        for column in _sensible_columns(mine, filled):
            drop = landing(filled, column)
            if _is_lost(mine ^ filled, filled | drop, moves - 1):
                return column
    return None


def best_column(mine: int, filled: int, moves: int) -> int:
    """The quickest forced win within `moves` moves, or else the most central longest defence."""
    for depth in range(1, moves + 1):
        if (column := forcing_column(mine, filled, depth)) is not None:
            return column
    columns = _sensible_columns(mine, filled)
    for depth in range(1, moves + 1):
        holding = [
            column
            for column in columns
            if forcing_column(mine ^ filled, filled | landing(filled, column), depth) is None
        ]
        if not holding:
            break
        columns = holding
    return columns[0]


def opening(rng: Random, win_in: int | None) -> tuple[int, int]:
    """A position from careless play that the mover wins in exactly `win_in` moves.

    With None it is four random moves, after which neither side has a threat.
    """
    while True:
        mine = filled = 0
        for played in range(_LAST_LOOK + 1):
            if threats(mine, filled):
                break
            if win_in is None and played == 4:
                return mine, filled
            if (
                win_in
                and played >= _FIRST_LOOK
                and forcing_column(mine, filled, win_in - 1) is None
                and forcing_column(mine, filled, win_in) is not None
            ):
                return mine, filled
            column = rng.choice(_sensible_columns(mine, filled))
            mine, filled = mine ^ filled, filled | landing(filled, column)


def _sensible_columns(mine: int, filled: int) -> list[int]:
    """The columns that block a threat if there is one, and otherwise all that are open."""
    cells = threats(mine ^ filled, filled) or (filled + _BOTTOM) & FULL
    return [column for column in _CENTER_FIRST if cells >> 7 * column & 0b111111]


def _is_lost(mine: int, filled: int, moves: int) -> bool:
    """Whether the other side wins within `moves` moves, whatever the mover does."""
    playable = (filled + _BOTTOM) & FULL
    fatal = _completing(mine ^ filled) & ~filled
    blocks = playable & fatal
    # The moves after which the other side cannot win at once.
    safe = 0 if blocks.bit_count() > 1 else (blocks or playable) & ~(fatal >> 1)
    if not playable or (safe and moves == 1) or threats(mine, filled):
        return False
    drops = (safe & 0b111111 << 7 * column for column in _CENTER_FIRST)
    return all(
        forcing_column(mine ^ filled, filled | drop, moves) is not None for drop in drops if drop
    )
