"""The cases that a benchmark runs on: the user's files, or the suite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from verdictgym.core.errors import UsageError
from verdictgym.core.verdict import Check
from verdictgym.quality.suite import suite_records
from verdictgym.tasks.check_rows import CheckRow, Layout, check_row, read_checks
from verdictgym.tasks.records import warn_skipped
from verdictgym.verifiers.registry import find_verifier

_LABELS = dict.fromkeys(("true", "1", "1.0", "yes", "y", "correct"), True)
_LABELS |= dict.fromkeys(("false", "0", "0.0", "no", "n", "incorrect"), False)


@dataclass(frozen=True, slots=True)
class Case:
    id: Any
    file: str
    category: str
    check: Check
    label: bool


def load_cases(files: Sequence[str], layout: Layout) -> tuple[list[Case], list[str]]:
    """The labelled cases, and a line for each row that is not one."""
    cases, problems = [], []
    for row in _rows(files, layout):
        try:
            cases.append(_case(row))
        except UsageError as error:
            problems.append(str(error))
    if not cases:
        raise UsageError(problems[0])
    warn_skipped(problems)
    return cases, problems


def load_checks(files: Sequence[str], layout: Layout) -> list[Check]:
    """The same rows, where no label is needed."""
    rows = list(_rows(files, layout))
    warn_skipped([row.problem for row in rows if not row.check])
    return [row.check for row in rows if row.check]


def _rows(files: Sequence[str], layout: Layout) -> Iterator[CheckRow]:
    for file in files:
        yield from read_checks(file, layout)
    if files:
        return
    # In the suite, naming a verifier picks its cases: another's references would mean nothing.
    wanted, records = layout.verifier, list(suite_records())
    if wanted is not None:
        find_verifier(wanted).validate(layout.options)
        records = [record for record in records if record.get("verifier") == wanted]
    if not records:
        raise UsageError(f"The suite has no cases for the {wanted} verifier. Name a file of them.")
    yield from (check_row(record, replace(layout, verifier=None)) for record in records)


def _case(row: CheckRow) -> Case:
    record = row.record
    if row.check is None:
        raise UsageError(row.problem)
    written = record.get("label", "is_correct")
    label = _LABELS.get(str(written).strip().lower())
    if label is None:
        found = "There is no label" if written is None else f"The label is {written!r:.40}"
        raise UsageError(f"{record.where}: {found}. Give the row a 'label' of true or false.")
    category = record.get("category")
    return Case(row.id, record.source, "" if category is None else str(category), row.check, label)
