"""Knights-and-knaves puzzles with exactly one solution."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from random import Random

from verdictgym.verifiers.sat.formula import Formula

NAMES = ("Ava", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun", "Kai", "Lena")
# How a statement joins two claims, and its truth when they are (no, no), (no, yes), (yes, no) and
# (yes, yes).
_FORMS = {
    "{0}": (False, False, True, True),
    "{0} and {1}": (False, False, False, True),
    "{0} or {1}, or both": (False, True, True, True),
    "If {0}, then {1}": (True, True, False, True),
    "{0} if and only if {1}": (True, False, False, True),
}

#: A person, and whether they are said to be a knight.
Claim = tuple[int, bool]


@dataclass(frozen=True, slots=True)
class Statement:
    speaker: int
    form: str
    claims: tuple[Claim, Claim]

    def __str__(self) -> str:
        said = (
            f"{'I am' if person == self.speaker else f'{NAMES[person]} is'} a "
            f"{'knight' if knight else 'knave'}"
            for person, knight in self.claims
        )
        return f'{NAMES[self.speaker]} says: "{self.form.format(*said)}."'

    def ruled_out(self) -> list[dict[int, bool]]:
        """The roles of those involved under which the speaker could not have said this."""
        involved = sorted({self.speaker, *(person for person, _ in self.claims)})
        impossible = []
        for values in product((False, True), repeat=len(involved)):
            roles = dict(zip(involved, values, strict=True))
            first, second = (roles[person] == knight for person, knight in self.claims)
            if _FORMS[self.form][2 * first + second] != roles[self.speaker]:
                impossible.append(roles)
        return impossible


def generate(rng: Random, people: int) -> tuple[list[Statement], list[bool]]:
    """One statement from each person, and who is a knight."""
    knights = [rng.random() < 0.5 for _ in range(people)]
    statements = [_statement(rng, speaker, knights) for speaker in range(people)]
    worlds = [_worlds(statement, people) for statement in statements]
    while True:
        possible = _everything(people)
        for allowed in worlds:
            possible &= allowed
        if possible.bit_count() == 1:
            return statements, knights
        speaker = rng.randrange(people)
        statements[speaker] = _statement(rng, speaker, knights)
        worlds[speaker] = _worlds(statements[speaker], people)


def as_formula(statements: list[Statement]) -> Formula:
    """The puzzle in clauses: variable n is true when person n is a knight."""
    clauses = (
        tuple(-person - 1 if knight else person + 1 for person, knight in roles.items())
        for statement in statements
        for roles in statement.ruled_out()
    )
    return Formula(len(statements), tuple(clauses))


def _statement(rng: Random, speaker: int, knights: list[bool]) -> Statement:
    while True:
        form = rng.choice(list(_FORMS))
        first, second = (
            (person, rng.random() < 0.5) for person in rng.sample(range(len(knights)), 2)
        )
        if form == "{0}" and first[0] == speaker:
            continue  # anyone can say "I am a knight", and nobody "I am a knave"
        truth = _FORMS[form][
            2 * (knights[first[0]] == first[1]) + (knights[second[0]] == second[1])
        ]
        if truth == knights[speaker]:
            return Statement(speaker, form, (first, second))


# A set of worlds is an integer with one bit for each way to hand out the roles.
def _everything(people: int) -> int:
    return (1 << (1 << people)) - 1


@cache
def _knight_in(person: int, people: int) -> int:
    return sum(1 << world for world in range(1 << people) if world >> person & 1)


def _worlds(statement: Statement, people: int) -> int:
    allowed = _everything(people)
    for roles in statement.ruled_out():
        matching = -1
        for person, knight in roles.items():
            matching &= _knight_in(person, people) if knight else ~_knight_in(person, people)
        allowed &= ~matching
    return allowed
