"""A formula in conjunctive normal form, and the solver that decides it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

from verdictgym.core.errors import UsageError

Clause = tuple[int, ...]

# Solver work is counted in conflicts, so that a result does not depend on the machine's load.
# This many settle random 3-SAT up to about 250 variables, within half a minute.
MAX_CONFLICTS = 2_000_000
# In a large formula each conflict is slow, so propagations are counted too. Random 3-SAT makes
# about 45 a conflict.
_PROPAGATIONS_A_CONFLICT = 75
_SHAPE = "A sat reference is {'clauses': [[1, -2], ...]}, with lists of non-zero whole numbers."


class TooHard(Exception):
    """The solver used up its budget."""


@dataclass(frozen=True, slots=True)
class Formula:
    """Clauses over the variables 1 to `variables`. An assignment is a bool for each, in order."""

    variables: int
    clauses: tuple[Clause, ...]

    @classmethod
    def from_reference(cls, reference: Any) -> Self:
        """Read `{clauses}`, with `variables` if the last ones appear in no clause."""
        rows = reference.get("clauses") if isinstance(reference, Mapping) else None
        if rows is None or isinstance(rows, str | Mapping):
            raise UsageError(_SHAPE)
        try:
            clauses = tuple(map(tuple, rows))
        except TypeError:
            raise UsageError(_SHAPE) from None
        literals = [literal for clause in clauses for literal in clause]
        if not set(map(type, literals)) <= {int}:
            if not all(map(_is_whole, literals)):
                raise UsageError(_SHAPE)
            clauses = tuple(tuple(map(int, clause)) for clause in clauses)
        if 0 in literals:
            raise UsageError("0 is not a literal. Leave out the 0 that ends a DIMACS clause.")
        highest = int(max(map(abs, literals), default=0))
        variables = reference.get("variables")
        if variables is None:
            variables = highest
        elif not _is_whole(variables) or variables < highest:
            raise UsageError(f"'variables' must be a whole number of at least {highest}.")
        if not variables and not clauses:
            raise UsageError("The formula is empty. Give it a clause.")
        return cls(int(variables), clauses)

    def to_reference(self) -> dict[str, Any]:
        return {"clauses": [list(clause) for clause in self.clauses], "variables": self.variables}

    def violated(self, values: Sequence[bool]) -> list[int]:
        """The indices of the clauses that a complete assignment makes false."""
        true = {variable if value else -variable for variable, value in enumerate(values, 1)}
        return [index for index, clause in enumerate(self.clauses) if true.isdisjoint(clause)]

    def solve(
        self, assuming: Sequence[int] = (), conflicts: int = MAX_CONFLICTS
    ) -> frozenset[int] | None:
        """The true variables of a model in which `assuming` holds, or None if there is none."""
        # Glucose looks at its budget only when it restarts, which can be 100,000 conflicts later.
        from pysat.solvers import Minisat22

        clauses = [*self.clauses, *((literal,) for literal in assuming)]
        if not all(clauses):
            return None
        # The solver allocates for every number up to the highest, so close the gaps.
        used = sorted({abs(literal) for clause in clauses for literal in clause})
        dense = {v * sign: n * sign for n, v in enumerate(used, 1) for sign in (1, -1)}
        with Minisat22() as solver:
            for clause in clauses:
                solver.add_clause([dense[literal] for literal in clause])
            solver.conf_budget(conflicts)
            solver.prop_budget(conflicts * _PROPAGATIONS_A_CONFLICT)
            # Unless it expects an interrupt, the solver takes over the process's SIGINT handler.
            satisfiable = solver.solve_limited(expect_interrupt=True)
            if satisfiable is None:
                raise TooHard
            if not satisfiable:
                return None
            return frozenset(used[literal - 1] for literal in solver.get_model() if literal > 0)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
