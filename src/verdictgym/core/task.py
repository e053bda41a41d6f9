"""A problem, and the row that rebuilds an episode on it anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from verdictgym.core.errors import UsageError, unknown

_ROW_FIELDS = ("env_id", "options", "seed", "task")


@dataclass(frozen=True, slots=True)
class Task:
    """A question and the reference that its verifier takes.

    `solution` is the answer that the oracle gives, where the reference is not itself one.
    """

    question: str
    reference: Any
    solution: str | None = None


@dataclass(frozen=True, slots=True)
class TaskRow:
    """Together with the actions, this fixes an episode in any process."""

    env_id: str
    options: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    task: int | None = None

    @property
    def reset_arguments(self) -> dict[str, Any]:
        """The keywords for `reset` on an environment made from this row."""
        return {"seed": self.seed, "options": None if self.task is None else {"task": self.task}}

    def to_dict(self) -> dict[str, Any]:
        row = {"env_id": self.env_id, "options": dict(self.options), "seed": self.seed}
        return row if self.task is None else {**row, "task": self.task}

    @classmethod
    def from_dict(cls, row: Mapping[str, Any]) -> Self:
        if not isinstance(row, Mapping) or not isinstance(row.get("env_id"), str):
            raise UsageError("A task row is an object with an 'env_id', such as math/Algebra-v0.")
        for name in row:
            if name not in _ROW_FIELDS:
                raise unknown("task row field", name, _ROW_FIELDS)
        options, seed, task = row.get("options") or {}, row.get("seed", 0), row.get("task")
        if not isinstance(options, Mapping):
            raise UsageError("A task row's 'options' must be an object.")
        if type(seed) is not int or not (task is None or type(task) is int):
            raise UsageError("A task row's 'seed' and 'task' must be whole numbers.")
        return cls(row["env_id"], dict(options), seed, task)
