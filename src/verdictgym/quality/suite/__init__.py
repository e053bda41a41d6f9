"""The labelled cases that ship with the package.

A verifier adds `NAME_reported.jsonl`, for faults reported against other graders, and
`NAME_transforms.py`, whose `cases()` yields cases that are labelled by how they were made.
"""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from verdictgym.tasks.records import Record, read_records

_FOLDER = Path(__file__).parent


def suite_records() -> Iterator[Record]:
    for file in sorted(_FOLDER.glob("*.jsonl")):
        yield from (replace(record, source=file.stem) for record in read_records(file))
    for file in sorted(_FOLDER.glob("*_transforms.py")):
        for number, case in enumerate(import_module(f"{__name__}.{file.stem}").cases(), 1):
            yield Record(file.stem, number, case, unit="case")
