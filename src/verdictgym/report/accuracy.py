"""A report on verifiers' accuracy, as terminal tables and as a page."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from verdictgym.report.page import number, percent, render_page

Report = Mapping[str, Any]

_SECTIONS = {"by_verifier": "Verifier", "by_file": "File", "by_category": "Category"}
_MISSES_IN_TERMINAL = 20
# Beyond these a page becomes slow to open. The JSON has everything.
_MISSES_IN_PAGE = 1000
_CHARACTERS_IN_PAGE = 4000
_NOTE = (
    "Brackets are 95% Wilson intervals. False accepts are a share of the wrong responses, and "
    "false rejects of the right ones. An error counts against accuracy only."
)


def accuracy_page(report: Report) -> str:
    sections = {title: list(_rows(report, key)) for key, title in _SECTIONS.items()}
    return render_page(
        "accuracy.html",
        title="Verifier accuracy",
        systems=_systems(report),
        sections=sections,
        skipped=report.get("skipped", ()),
        note=_NOTE,
        most=_MISSES_IN_PAGE,
        excerpt=lambda value: _excerpt(value, _CHARACTERS_IN_PAGE),
    )


def accuracy_tables(report: Report) -> Iterator[RenderableType]:
    for key, title in reversed(_SECTIONS.items()):  # the summary comes last, where it stays in view
        if key == "by_file" and len(report[key]) == 1:
            continue
        headers = ["Cases", "Accuracy %", "False accepts", "False rejects", "Errors", "p50/p99 ms"]
        columns = [Column(header, justify="right", no_wrap=True) for header in headers]
        table = Table(Column(title, overflow="fold"), *columns, box=None, pad_edge=False)
        for group, judge, figures in _rows(report, key):
            name = group if judge == report["name"] else f"  {judge}"
            table.add_row(*map(Text, [_printable(name), *_cells(figures)]))
        yield table
        yield ""
    yield Text(_NOTE, "dim")
    for system in _systems(report):
        misses = system["misses"]
        yield Text(
            f"\n{system['name']}: {percent(system['accuracy'], 2)} of {system['cases']:,} cases, "
            f"{len(misses):,} missed",
            "bold",
        )
        for miss in misses[:_MISSES_IN_TERMINAL]:
            read = miss["verdict"]["extracted"] or miss["response"]
            line = (
                f"  {miss['kind'].replace('_', ' ')}  {miss['id']}: wanted "
                f"{_excerpt(miss['reference'], 40)}, got {_excerpt(read, 40)}"
            )
            error = f" ({miss['verdict']['reason']})" if miss["kind"] == "error" else ""
            yield Text(_printable(line + error))
        if len(misses) > _MISSES_IN_TERMINAL:
            yield f"  and {len(misses) - _MISSES_IN_TERMINAL:,} more: see --json or --html"


def _systems(report: Report) -> list[Report]:
    return [report, *report["against"]]


def _rows(report: Report, key: str) -> Iterator[tuple[str, str, Report]]:
    """Each group's figures, with each peer's straight after ours."""
    for group in report[key]:
        for system in _systems(report):
            if group in system[key]:
                yield group, system["name"], system[key][group]


def _cells(figures: Report) -> list[str]:
    def share(rate: float | None, interval: list[float] | None) -> str:
        if rate is None or interval is None:
            return "–"
        return f"{100 * rate:.1f} [{100 * interval[0]:.1f}, {100 * interval[1]:.1f}]"

    cells = [number(figures["cases"]), share(figures["accuracy"], figures["accuracy_interval"])]
    for kind in ("false_accept", "false_reject"):
        rate = share(figures[f"{kind}_rate"], figures[f"{kind}_interval"])
        cells.append(
            rate if rate == "–" else f"{figures[f'{kind}s']} = {rate.replace(' ', '% ', 1)}"
        )
    latency = figures["latency_ms"]
    return [*cells, number(figures["errors"]), f"{latency['p50']:.2f}/{latency['p99']:.2f}"]


def _excerpt(value: Any, length: int) -> str:
    """The end of a long text, which is where its answer is."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= length else "…" + text[-length:]


def _printable(text: str) -> str:
    """A response must not be able to move the cursor or break the line."""
    return "".join(character if character.isprintable() else " " for character in text)
