"""A programming task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from verdictgym.core.task import Task


@dataclass(frozen=True, slots=True)
class CodeTask(Task):
    """`reference` has every test. `public` is a reference with those that the policy may run.

    `spares` are further solutions, for where the first does not pass.
    """

    public: Mapping[str, Any] | None = None
    spares: tuple[str, ...] = ()

    def __deepcopy__(self, memo: object) -> "CodeTask":
        return self  # its tests can run to hundreds of megabytes, and never change
