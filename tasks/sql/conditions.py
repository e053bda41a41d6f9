"""Filters on one table, each in English and in SQL."""

from random import Random
from typing import NamedTuple

from verdictgym.tasks.sql.subjects import YEARS, Entity

_COMPARISONS = {"above": ">", "below": "<", "at least": ">=", "at most": "<="}


class Condition(NamedTuple):
    """`english` follows a noun, as in "books whose ..."."""

    english: str
    sql: str


def say(column: str) -> str:
    return column.replace("_", " ")


def draw_comparison(rng: Random) -> tuple[str, str]:
    return rng.choice(list(_COMPARISONS.items()))


def draw_condition(rng: Random, entity: Entity, alias: str = "", avoid: str = "") -> Condition:
    """A filter on any column but `avoid`."""
    return _on(rng, entity, rng.choice(_columns(entity, avoid)), alias)


def draw_two(rng: Random, entity: Entity) -> Condition:
    first, second = (_on(rng, entity, one, "") for one in rng.sample(_columns(entity, ""), 2))
    word = rng.choice(("and", "or"))
    return Condition(
        f"{first.english} {word} {second.english}", f"{first.sql} {word.upper()} {second.sql}"
    )


def _columns(entity: Entity, avoid: str) -> list[str]:
    columns = entity.category, entity.number, entity.optional, entity.date
    return [column for column in columns if column and column != avoid]


def _on(rng: Random, entity: Entity, column: str, alias: str) -> Condition:
    name, whose = f"{alias}.{column}" if alias else column, f"whose {say(column)} is"
    values = sorted({value for value in entity.values[column] if value is not None})
    value, other = rng.choice(values), rng.choice(values)
    form = rng.random()
    if column == entity.category:
        if form < 0.2:
            return Condition(f"{whose} not '{value}'", f"{name} <> '{value}'")
        if form < 0.45 and value != other:
            return Condition(f"{whose} '{value}' or '{other}'", f"{name} IN ('{value}', '{other}')")
        return Condition(f"{whose} '{value}'", f"{name} = '{value}'")
    if column == entity.date:
        if form < 0.4:
            year = rng.choice(YEARS)
            return Condition(f"{whose} in {year}", f"strftime('%Y', {name}) = '{year}'")
        word, sign = rng.choice((("before", "<"), ("after", ">"), ("on or after", ">=")))
        return Condition(f"{whose} {word} {value}", f"{name} {sign} '{value}'")
    if column == entity.optional and form < 0.2:
        return Condition(f"{whose} missing", f"{name} IS NULL")
    if form > 0.8 and value != other:
        low, high = sorted((value, other))
        return Condition(
            f"{whose} from {low:g} to {high:g} inclusive", f"{name} BETWEEN {low:g} AND {high:g}"
        )
    word, sign = draw_comparison(rng)
    return Condition(f"{whose} {word} {value:g}", f"{name} {sign} {value:g}")
