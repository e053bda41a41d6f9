"""Rows from CSV and TSV: the delimiter and the header are found, not assumed."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import Self

from verdictgym.tasks.records.record import Record, column_name

_log = logging.getLogger("verdictgym")
_DECIMAL_COMMA = re.compile(r"-?\d[\d.]*,\d+")
_DELIMITERS = ",\t;|"
# A title and notes above the header take fewer lines than this.
_HEADER_SEARCH_LINES = 50
# Far above any response, yet it bounds what an unclosed quote can hold in memory.
_MAX_CELL = 1 << 26


class _Lines:
    """Lines that can be put back, so that one unclosed quote does not swallow the rows after it."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.lines = lines
        self.put_back: deque[str] = deque()
        self.taken: list[str] = []

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self.put_back.popleft() if self.put_back else next(self.lines)
        self.taken.append(line)
        return line


def table_rows(source: str, lines: Iterator[str], columns: frozenset[str]) -> Iterator[Record]:
    """The rows under the header, which is the first line to name the most of `columns`."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    head = list(islice(lines, _HEADER_SEARCH_LINES))
    header_at, delimiter = _find_header(head, columns)
    names = [column_name(cell) for cell in _cells(head[header_at], delimiter)]
    repeated = [name for name, count in Counter(names).items() if name in columns and count > 1]
    if repeated:
        problem = f"Two columns are named {repeated[0]!r}. Rename one."
        yield Record(source, header_at + 1, {}, problem)
        return
    width = max((index + 1 for index, name in enumerate(names) if name), default=0)
    padded = delimiter != "\t" and f"{delimiter} " in head[header_at]
    feed = _Lines(chain(head[header_at + 1 :], lines))
    reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=padded)
    following = header_at + 2
    # Where a spreadsheet separates with semicolons, it also writes 2.5 as 2,5.
    watch_commas = delimiter == ";"
    while True:
        number = following
        feed.taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            feed.put_back.extendleft(reversed(feed.taken[1:]))
            del feed.taken[1:]
            cells = feed.taken[0].rstrip("\n").split(delimiter)
            # Many programs write TSV with no quoting, and there a quote is only a character.
            if delimiter != "\t" or len(cells) != len(names):
                following += 1
                problem = 'A quote is unclosed or stray. Quote the cell, and write " in it as "".'
                yield Record(source, number, {}, problem)
                continue
        following += len(feed.taken)
        if len(cells) > width and any(cell.strip() for cell in cells[width:]):
            problem = f"There are {len(cells)} cells under {width} headings."
            yield Record(source, number, {}, f"{problem} Quote each cell that holds {delimiter!r}.")
        elif any(map(str.strip, cells)) and cells != ["```"] and not _is_header(cells, names):
            fields = {name: cell for name, cell in zip(names, cells, strict=False) if name}
            record = Record(source, number, fields)
            watch_commas = watch_commas and not _warn_of_decimal_comma(record, columns)
            yield record


def _warn_of_decimal_comma(record: Record, columns: frozenset[str]) -> bool:
    for name, cell in record.fields.items():
        if name in columns and _DECIMAL_COMMA.fullmatch(cell):
            advice = "If it is one decimal number, write such numbers with a point."
            _log.warning("%s: %r is read as it is written. %s", record.where, cell, advice)
            return True
    return False


def _is_header(cells: list[str], names: list[str]) -> bool:
    """Whether this row repeats the header, as where files were joined."""
    return len(cells) == len(names) and all(
        len(cell) < 100 and column_name(cell) == name
        for cell, name in zip(cells, names, strict=True)
    )


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(head: list[str], columns: frozenset[str]) -> tuple[int, str]:
    """The header's index and the delimiter. With no known name to go by, widths decide."""
    best, best_rank = (0, ","), (0, 0, 0)
    for delimiter in _DELIMITERS:
        rows = [_cells(line, delimiter) for line in head]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        for index, cells in enumerate(rows):
            names = {column_name(cell) for cell in cells if len(cell) < 100} - {""}
            like_it = widths[len(cells)] if len(names) > 1 else 0
            rank = (len(names & columns), like_it, int(bool(names)))
            if rank[0] > best_rank[0] or (not best_rank[0] and rank > best_rank):
                best, best_rank = (index, delimiter), rank
    return best
