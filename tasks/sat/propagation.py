"""Unit propagation that remembers which clause forced what, so that it can be shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from verdictgym.verifiers.sat.formula import Formula


@dataclass(frozen=True, slots=True)
class Propagation:
    """Where some decisions lead.

    `trail` has each true literal in order, with the index of the clause that forced it, or None
    for a decision. `conflict` is the index of a false clause, and `open_clauses` are not yet true.
    """

    trail: tuple[tuple[int, int | None], ...]
    conflict: int | None
    open_clauses: tuple[int, ...]

    def busiest_variable(self, formula: Formula) -> int:
        """The free variable that appears in the most open clauses."""
        taken = {abs(literal) for literal, _ in self.trail}
        counts = Counter(abs(v) for index in self.open_clauses for v in formula.clauses[index])
        return max((v for v in counts if v not in taken), key=counts.__getitem__)


def propagate(formula: Formula, decisions: Sequence[int]) -> Propagation:
    """Make each decision in turn, with all that it forces. The formula has no unit clause."""
    trail: dict[int, int | None] = {}
    remaining = list(range(len(formula.clauses)))
    for decision in decisions:
        trail[decision] = None
        known = 0
        while known < len(trail):
            known = len(trail)
            remaining = [i for i in remaining if trail.keys().isdisjoint(formula.clauses[i])]
            for index in remaining:
                possible = [literal for literal in formula.clauses[index] if -literal not in trail]
                if not possible:
                    return Propagation(tuple(trail.items()), index, tuple(remaining))
                if len(possible) == 1:
                    trail.setdefault(possible[0], index)
    return Propagation(tuple(trail.items()), None, tuple(remaining))
