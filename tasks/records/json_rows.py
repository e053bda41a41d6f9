"""Rows from JSON: one a line, an array, indented objects in sequence, or a wrapper round them."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from verdictgym.tasks.records.record import Record, normalised

_DECODER = json.JSONDecoder(strict=False)
_CHUNK = 1 << 16
# Commas, comments, Markdown fences, and what joining files leaves behind.
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff\x1a]+|(?:#|//|```)[^\n]*)*+")
# A string that is not closed on its line ends there, so that it cannot swallow later rows.
_STRUCTURE = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[\[\]{},]')
_WRAPPERS = ("data", "rows", "records", "items", "examples", "tasks", "problems", "cases")


def json_lines(source: str, lines: Iterable[str]) -> Iterator[Record]:
    """One object a line."""
    for number, line in enumerate(lines, 1):
        try:
            yield _record(source, number, _DECODER.decode(line))
        except (ValueError, RecursionError) as error:
            yield from _untidy_line(source, number, line, error)


def json_values(source: str, head: str, rest: TextIO) -> Iterator[Record]:
    """The objects of an array, or objects that follow one another, read a piece at a time."""
    text, position, line, in_array, ended = head, 0, 1, False, False
    while True:
        start = skip_filler(text, position)
        if start == len(text) and (more := rest.read(_CHUNK)):  # it may end inside a comment
            text, position = text[position:] + more, 0
            continue
        line += text.count("\n", position, start)
        position = start
        if text.startswith("]" if in_array else "[", start):
            in_array, position = not in_array, start + 1
            continue
        problem, cut_short = None, False
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            problem, end = _problem(error), _end_of_broken(text, start)
            cut_short = 0 <= text.rfind("\n") < getattr(error, "pos", 0)
        if (cut_short or end >= len(text)) and not ended:
            more = rest.read(max(_CHUNK, len(text) - start))
            text, position, ended = text[start:] + more, 0, not more
            continue
        if start >= len(text):
            if in_array:
                yield Record(source, line, {}, "The file ends inside its array. Copy it again.")
            return
        yield Record(source, line, {}, problem) if problem else _record(source, line, value)
        if problem and end >= len(text):
            return
        line += text.count("\n", start, end)
        position = end


def unwrapped(records: Iterator[Record], columns: frozenset[str]) -> Iterator[Record]:
    """The rows inside a file's only object, if it is a wrapper and not itself a row."""
    first, second = next(records, None), next(records, None)
    if first is None:
        return
    rows = None if second else _rows_within(dict(first.fields), columns)
    if rows is None:
        yield from chain([first], [second] if second else [], records)
    else:
        for number, row in enumerate(rows, 1):
            yield _record(first.source, number, row, "row")


def _rows_within(fields: dict[str, Any], columns: frozenset[str]) -> list[Any] | None:
    values = list(fields.values())
    if values and all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for value in values for key in value):  # what pandas writes
            return [{name: cells.get(i) for name, cells in fields.items()} for i in values[0]]
        if not columns.intersection(fields):
            return [{"id": key, **row} for key, row in fields.items()]
    if columns.intersection(fields):
        return None
    lists = {
        name: value
        for name, value in fields.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    named = [lists[name] for name in _WRAPPERS if name in lists]
    if named or (len(lists) == 1 and (columns or len(fields) == 1)):
        return (named or list(lists.values()))[0]
    return None


def _untidy_line(source: str, number: int, line: str, error: Exception) -> Iterator[Record]:
    """A blank line, a comment, a trailing comma, or files joined with no line break between."""
    position = skip_filler(line, 0)
    values = []
    try:
        while position < len(line):
            value, end = _DECODER.raw_decode(line, position)
            values.append(value)
            position = skip_filler(line, end)
    except (ValueError, RecursionError):
        yield Record(source, number, {}, _problem(error))
    else:
        yield from (_record(source, number, value) for value in values)


def _record(source: str, number: int, value: Any, unit: str = "line") -> Record:
    if isinstance(value, dict):
        return Record(source, number, normalised(value), None, unit)
    return Record(source, number, {}, 'A row must be an object, such as {"name": ...}.', unit)


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        if "escape" in reason:
            return f"This is not valid JSON ({reason}). Write each backslash as two."
        return f"This is not valid JSON ({reason}). Mend the row, or remove it."
    if isinstance(error, RecursionError):
        return "This row is nested too deeply to read. Flatten it, or remove it."
    return "A number here has too many digits. Put it in quotes."


def skip_filler(text: str, position: int) -> int:
    """The index of the next character that is not filler between values."""
    between = _BETWEEN_VALUES.match(text, position)
    assert between
    return between.end()


def _end_of_broken(text: str, start: int) -> int:
    """Where the value that failed to parse ends, as its brackets and indentation tell."""
    limit = len(text)
    indent = text[text.rfind("\n", max(0, start - 80), start) + 1 : start]
    if not indent.strip() and (sibling := text.find(f"\n{indent}{{", start)) >= 0:
        limit = sibling
    depth = 0
    for token in _STRUCTURE.finditer(text, start, limit):
        mark = token[0]
        depth += (mark in ("[", "{")) - (mark in ("]", "}"))
        if depth <= 0 and mark in ("]", "}", ","):
            return token.end() if depth == 0 else max(token.start(), start + 1)
    return limit
