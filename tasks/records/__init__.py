"""The one reader of users' files, for `verify`, `bench` and every `Dataset` environment."""

from verdictgym.tasks.records.record import Record, column_name, structured, warn_skipped
from verdictgym.tasks.records.sources import Source, read_records
from verdictgym.tasks.records.text import open_text

__all__ = [
    "Record",
    "Source",
    "column_name",
    "open_text",
    "read_records",
    "structured",
    "warn_skipped",
]
