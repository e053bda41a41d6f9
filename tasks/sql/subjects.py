"""Generates a small database in a subject area: groups, their members and the members' events."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml

YEARS = range(2019, 2025)
_STARTS = ("Al", "Bel", "Cor", "Dar", "El", "Fen", "Gal", "Hol", "Jor", "Kel", "Lin", "Mar", "Tor")
_ENDS = ("a", "an", "den", "er", "ia", "ick", "is", "ley", "mont", "o", "ra", "son", "wyn")
_WORDS = [start + end for start in _STARTS for end in _ENDS]


@dataclass(frozen=True, slots=True)
class Entity:
    """One table. `values` holds the column of each category, number and date, by its name."""

    one: str
    many: str
    table: str
    key: str
    category: str
    number: str
    optional: str
    date: str
    #: The column that refers to the table above.
    link: str
    values: dict[str, list[Any]]


@dataclass(frozen=True, slots=True)
class World:
    group: Entity
    member: Entity
    event: Entity
    setup: str


@cache
def subjects() -> dict[str, Any]:
    found: dict[str, Any] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return found


def draw_world(rng: Random, subject: str) -> World:
    # Naming conventions vary, so that a query cannot be written without looking at the schema.
    plural, long_keys = rng.random() < 0.5, rng.random() < 0.5
    sizes = {
        "group": rng.randint(4, 7),
        "member": rng.randint(16, 28),
        "event": rng.randint(32, 48),
    }
    entities: list[Entity] = []
    statements = []
    for role, size in sizes.items():
        spec, parent = subjects()[subject][role], entities[-1] if entities else None
        entity = _draw_entity(rng, spec, size, parent, plural, long_keys)
        entities.append(entity)
        statements += _statements(rng, entity, parent)
    return World(entities[0], entities[1], entities[2], "\n".join(statements))


def _draw_entity(
    rng: Random, spec: Any, size: int, parent: Entity | None, plural: bool, long_keys: bool
) -> Entity:
    one, many = spec["noun"]
    key, link = f"{one}_id" if long_keys else "id", f"{parent.one}_id" if parent else ""
    values: dict[str, list[Any]] = {key: list(range(1, size + 1))}
    if parent is None or "optional" in spec:
        seconds = rng.choices(spec.get("suffixes", _WORDS), k=size)
        values["name"] = [
            f"{a} {b}" for a, b in zip(rng.sample(_WORDS, size), seconds, strict=True)
        ]
    if parent:
        # Some parents have no children, which is what tells an outer join from an inner one.
        keys = parent.values[parent.key]
        values[link] = rng.choices(rng.sample(keys, len(keys) * 5 // 6), k=size)
    category, *choices = spec["category"]
    values[category] = rng.choices(choices, k=size)
    for field in "number", "optional":
        if field in spec:
            column, low, high, step = spec[field]
            steps = rng.choices(range(int((high - low) / step) + 1), k=size)
            missing = rng.sample(range(size), size // 4) if field == "optional" else ()
            values[column] = [None if i in missing else low + step * n for i, n in enumerate(steps)]
    if "date" in spec:
        parts = (rng.choices(span, k=size) for span in (YEARS, range(1, 13), range(1, 29)))
        values[spec["date"]] = [f"{y}-{m:02}-{d:02}" for y, m, d in zip(*parts, strict=True)]
    return Entity(
        one=one,
        many=many,
        table=many if plural else one,
        key=key,
        category=category,
        number=spec["number"][0],
        optional=spec.get("optional", [""])[0],
        date=spec.get("date", ""),
        link=link,
        values=values,
    )


def _statements(rng: Random, entity: Entity, parent: Entity | None) -> list[str]:
    declarations = {
        entity.key: "INTEGER PRIMARY KEY",
        "name": "TEXT NOT NULL UNIQUE",
        entity.category: "TEXT NOT NULL",
        entity.number: "INTEGER NOT NULL",
        entity.optional: "REAL",
        entity.date: "TEXT NOT NULL /* YYYY-MM-DD */",
    }
    if parent:
        declarations[entity.link] = f"INTEGER NOT NULL REFERENCES {parent.table}({parent.key})"
    others = list(entity.values)[1:]
    columns = [entity.key, *rng.sample(others, len(others))]
    body = ",\n".join(f"  {column} {declarations[column]}" for column in columns)
    rows = ",".join(map(repr, zip(*(entity.values[column] for column in columns), strict=True)))
    return [
        f"CREATE TABLE {entity.table} (\n{body}\n);",
        f"INSERT INTO {entity.table} VALUES {rows.replace('None', 'NULL')};",
    ]
