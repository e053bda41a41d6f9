"""A back office's records, and a list of jobs to do on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from verdictgym.tasks.web.admin_tables import TABLES, Field, Record
from verdictgym.tasks.web.contents import Shared, listed, namer, pick

_GOODS = ("Kettle", "Router", "Drill", "Monitor", "Blender", "Scanner", "Heater", "Speaker")
_TROUBLES = ("Late delivery of", "Refund for", "Damage to", "Wrong invoice for", "Repair of")
# The field that a bulk job selects by, and the fields that an edit may set.
_GROUPED_BY = {"customers": "city", "products": "supplier", "tickets": "assignee"}
_EDITABLE = {
    "customers": ("city", "plan", "active"),
    "products": ("supplier", "price", "stock", "listed"),
    "tickets": ("assignee", "priority", "status"),
}


class Change(NamedTuple):
    """What the record with `key` must become; None is for it to go.

    `search` finds the record in its table, once the ticket named in `lookup` has been read.
    """

    table: str
    key: str
    after: Record | None
    search: str
    lookup: str | None = None


@dataclass(frozen=True, slots=True)
class AdminTask(Shared):
    name: str
    username: str
    password: str
    records: Mapping[str, tuple[Record, ...]]
    jobs: tuple[str, ...]
    changes: tuple[Change, ...]

    def describe(self) -> str:
        return "\n".join(
            [
                f'Sign in to the {self.name} back office with username "{self.username}" and '
                f'password "{self.password}", and do this:',
                *(f"- {job}" for job in self.jobs),
                "Change nothing else. Stop when you are done.",
            ]
        )


def draw_admin(rng: Random, *, records: int, jobs: int) -> AdminTask:
    draft = _Draft(rng, records)
    kinds = [draft.create, draft.edit, draft.delete, draft.restock, draft.look_up, draft.bulk]
    sentences = tuple(rng.choice(kinds)() for _ in range(jobs))
    name = draft.name
    return AdminTask(
        name=name(),
        username=name().lower(),
        password=f"{name()}-{rng.randint(100, 999)}",
        records={table: tuple(rng.sample(rows, len(rows))) for table, rows in draft.rows.items()},
        jobs=sentences,
        changes=tuple(draft.changes),
    )


class _Draft:
    """Each job plants the records that it is about, so no job can disturb another."""

    def __init__(self, rng: Random, size: int) -> None:
        self.rng = rng
        self.name = namer(rng)
        self.changes: list[Change] = []
        self.pools = {field: [self.name() for _ in range(8)] for field in _GROUPED_BY.values()}
        self.surnames = [self.name() for _ in range(8)]
        self.rows: dict[str, list[Record]] = {table: [] for table in TABLES}
        self.rows["customers"] = [self._record("customers") for _ in range(size)]
        # Tickets belong only to these, so a customer whom a job deletes has none.
        self.pools["customer"] = [record[0] for record in self.rows["customers"]]
        for table in ("products", "tickets"):
            self.rows[table] = [self._record(table) for _ in range(size)]

    def create(self) -> str:
        table = pick(self.rng, list(TABLES))
        record = self._record(table)
        self.changes.append(Change(table, record[0], record, ""))
        values = [
            _stated(field, value, "")
            for field, value in zip(TABLES[table].fields, record, strict=True)
        ]
        return f"Add a {TABLES[table].noun} with {listed(values)}."

    def edit(self) -> str:
        table = pick(self.rng, list(TABLES))
        record = self._plant(table)
        after, said = self._edited(table, record, self.rng.randint(1, 2))
        called, search = _called(table, record)
        self.changes.append(Change(table, record[0], after, search))
        return f"For {called}, set {said}."

    def delete(self) -> str:
        table = pick(self.rng, list(TABLES))
        record = self._plant(table)
        called, search = _called(table, record)
        self.changes.append(Change(table, record[0], None, search))
        return f"Delete {called}."

    def restock(self) -> str:
        record, more = self._plant("products"), self.rng.randint(2, 60)
        stock = int(record[TABLES["products"].index_of("stock")]) + more
        self.changes.append(
            Change("products", record[0], _with("products", record, stock=str(stock)), record[0])
        )
        return f'Raise the stock of the product "{record[0]}" by {more}.'

    def look_up(self) -> str:
        customer = self._plant("customers")
        subject = self._plant("tickets", customer=customer[0])[0]
        after, said = self._edited("customers", customer, 1)
        self.changes.append(Change("customers", customer[0], after, customer[0], subject))
        return f'For the customer who opened the ticket "{subject}", set {said}.'

    def bulk(self) -> str:
        table = pick(self.rng, list(TABLES))
        noun, fields = TABLES[table]
        field = pick(self.rng, [field for field in fields if field.choices])
        by, group, value = _GROUPED_BY[table], self.name(), pick(self.rng, field.choices)
        for _ in range(self.rng.randint(2, 3)):
            record = self._plant(table, **{by: group, field.name: self._other(field, value)})
            self.changes.append(
                Change(table, record[0], _with(table, record, **{field.name: value}), group)
            )
        return (
            f'For every {noun} whose {by} is exactly "{group}", set {_stated(field, value, "to ")}.'
        )

    def _plant(self, table: str, **fixed: str) -> Record:
        """Add a record, and a lookalike that a search for it finds as well."""
        record = _with(table, self._record(table), **fixed)
        twin = self._record(table)
        if table == "customers":
            twin = _with(table, twin, email=f"jr.{record[0]}", name=f"{record[1]} Jr")
        else:
            twin = (f"{record[0]} {pick(self.rng, ['Mini', 'Max', 'II'])}", *twin[1:])
        self.rows[table] += [record, twin]
        return record

    def _edited(self, table: str, record: Record, count: int) -> tuple[Record, str]:
        said = []
        for index in sorted(map(TABLES[table].index_of, self.rng.sample(_EDITABLE[table], count))):
            field = TABLES[table].fields[index]
            value = self._other(field, record[index])
            record = _with(table, record, **{field.name: value})
            said.append(_stated(field, value, "to "))
        return record, listed(said)

    def _record(self, table: str) -> Record:
        word = self.name()
        if table == "customers":
            surname = pick(self.rng, self.surnames)
            start: Record = (f"{word}.{surname}@example.com".lower(), f"{word} {surname}")
        else:
            goods = f"{word} {pick(self.rng, _GOODS)}"
            start = (goods if table == "products" else f"{pick(self.rng, _TROUBLES)} {goods}",)
        return (*start, *map(self._value, TABLES[table].fields[len(start) :]))

    def _value(self, field: Field) -> str:
        if field.kind == "price":
            return f"{self.rng.randrange(500, 40000, 5) / 100:.2f}"
        if field.kind == "count":
            return str(self.rng.randrange(400))
        return pick(self.rng, field.choices or self.pools[field.name])

    def _other(self, field: Field, value: str) -> str:
        while (other := self._value(field)) == value:
            pass
        return other


def _with(table: str, record: Record, /, **values: str) -> Record:
    pairs = zip(TABLES[table].fields, record, strict=True)
    return tuple(values.get(field.name, value) for field, value in pairs)


def _called(table: str, record: Record) -> tuple[str, str]:
    """How a job names a record, and the name itself."""
    name = record[1] if table == "customers" else record[0]
    return f'the {TABLES[table].noun} "{name}"', name


def _stated(field: Field, value: str, joint: str) -> str:
    if field.kind == "checkbox":
        return f"{field.label} {joint}{'checked' if value == 'yes' else 'unchecked'}"
    return f'{field.label} {joint}"{value}"'
