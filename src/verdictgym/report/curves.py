"""Lays out line charts, which the viewer draws as inline SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from statistics import fmean

Points = Sequence[tuple[float, float]]

WIDTH, HEIGHT = 360, 170
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, WIDTH - 16, 8, HEIGHT - 22
# About two pixels a point. A longer series is averaged down to this.
_MAX_POINTS = 150
# Up to this many, each point is marked.
_MARKED_POINTS = 24


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    path: str
    marks: Points


@dataclass(frozen=True, slots=True)
class Chart:
    """Ticks are (position in pixels, label)."""

    title: str
    x_name: str
    lines: Sequence[Line]
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]


def chart(title: str, x_name: str, series: Mapping[str, Points], *, share: bool = False) -> Chart:
    """A chart of non-empty series of finite points. A `share` is drawn from 0 to 100%."""
    thinned = {name: _thinned(points) for name, points in series.items()}
    xs = [x for points in series.values() for x, _ in points]
    ys = [y for points in thinned.values() for _, y in points]
    x_low, x_high = (min(xs), max(xs)) if min(xs) < max(xs) else (xs[0] - 1, xs[0] + 1)
    x_ticks = [x for x in _ticks(x_low, x_high, 1) if x_low <= x <= x_high]
    y_ticks = [0, 0.25, 0.5, 0.75, 1] if share else _ticks(min(ys), max(ys), 0)

    def across(x: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (x - x_low) / (x_high - x_low), 1)

    def down(y: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (y - y_ticks[0]) / (y_ticks[-1] - y_ticks[0]), 1)

    lines = []
    for name, points in thinned.items():
        placed = [(across(x), down(y)) for x, y in points]
        path = " ".join(f"{x},{y}" for x, y in placed)
        lines.append(Line(name, path, placed if len(placed) <= _MARKED_POINTS else ()))
    return Chart(
        title,
        x_name,
        lines,
        [(across(x), f"{x:,.0f}") for x in x_ticks],
        [(down(y), f"{y:.0%}" if share else _label(y)) for y in y_ticks],
    )


def _thinned(points: Points) -> Points:
    size = ceil(len(points) / _MAX_POINTS)
    blocks = (points[start : start + size] for start in range(0, len(points), size))
    return [(fmean(x for x, _ in block), fmean(y for _, y in block)) for block in blocks]


def _ticks(low: float, high: float, least_step: float) -> list[float]:
    """Round numbers, about four steps of them, that cover `low` to `high`."""
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-200):
        margin = abs(low) / 2 if abs(low) > 1e-200 else 1
        low, high = low - margin, high + margin
    rough = max((high - low) / 4, least_step)
    unit = 10.0 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= rough)
    return [index * step for index in range(floor(low / step), ceil(high / step) + 1)]


def _label(value: float) -> str:
    for limit, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if limit <= abs(value) < limit * 1000:
            return f"{value / limit:.4g}{suffix}"
    return f"{value:.4g}"
