"""Tic-tac-toe, solved. A board is nine characters, row by row, from `X`, `O` and `.`."""

from functools import cache

EMPTY_BOARD = "." * 9
_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
# Later positions leave too few choices to be worth playing.
_MAX_OPENING_MARKS = 5


def next_mark(board: str) -> str:
    return "X" if board.count(".") % 2 else "O"


def free_cells(board: str) -> list[int]:
    return [cell for cell, mark in enumerate(board) if mark == "."]


def place(board: str, cell: int) -> str:
    return board[:cell] + next_mark(board) + board[cell + 1 :]


def has_line(board: str) -> bool:
    return any(board[a] == board[b] == board[c] != "." for a, b, c in _LINES)


@cache
def value(board: str) -> int:
    """For the mover under perfect play: above 0 a win, 0 a draw. Quicker results are larger."""
    if has_line(board):
        return -1 - board.count(".")
    return max((-value(place(board, cell)) for cell in free_cells(board)), default=0)


def best_cell(board: str) -> int:
    return min(free_cells(board), key=lambda cell: value(place(board, cell)))


@cache
def openings() -> tuple[str, ...]:
    """The early positions that the mover need not lose, cannot win at once, and can well spoil."""
    found: list[str] = []
    boards = [EMPTY_BOARD]
    for _ in range(_MAX_OPENING_MARKS):
        reached = {place(board, cell) for board in boards for cell in free_cells(board)}
        boards = sorted(board for board in reached if not has_line(board))
        found += [board for board in boards if 0 <= value(board) < board.count(".")]
    return tuple(filter(_needs_care, found))


def _needs_care(board: str) -> bool:
    """Whether most first moves throw away the result that best play gets."""
    results = [-value(place(board, cell)) for cell in free_cells(board)]
    sound = sum(result >= min(value(board), 1) for result in results)
    return 2 * sound < len(results)
