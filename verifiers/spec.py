"""How a verifier describes itself to the backend."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from verdictgym.core.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Verifier:
    """A verifier, and where its work may run.

    `check` and `quick` take `(response, reference, *, options...)`.

    Attributes:
        check: gives the verdict.
        quick: is tried first, in the caller's thread, and returns None for what needs `check`.
            It must bound its own work.
        runs_in: where `check` runs. `caller` is for cheap work that bounds itself, `worker` is a
            process that is killed past `cpu_seconds`, and `thread` is for work that waits on
            something else, such as a sandbox or a server, and keeps its own limits.
        cpu_seconds: the budget of one check in a worker.
        prepare: is called once in each worker, off the budget, to import what `check` needs.
    """

    check: Callable[..., Verdict]
    quick: Callable[..., Verdict | None] | None = None
    runs_in: Literal["caller", "worker", "thread"] = "worker"
    cpu_seconds: float = 10.0
    prepare: Callable[[], object] | None = None
