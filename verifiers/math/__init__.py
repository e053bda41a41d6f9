"""The `math` verifier."""

from fractions import Fraction
from typing import Any

from verdictgym.core.reply import marked_answer, visible_text
from verdictgym.core.verdict import Verdict
from verdictgym.verifiers.spec import Verifier


def check(
    response: str,
    reference: Any,
    *,
    strict: bool = False,
    thinking: bool = False,
    exact: bool = False,
    simplified: bool = False,
    significant_digits: int = 3,
) -> Verdict:
    answer = marked_answer(visible_text(response, thinking))
    if answer is None or len(answer) > 2000:
        return Verdict.no_answer("no box or answer tag")
    given, wanted = answer.strip("$ "), str(reference).strip("$ ")
    if given == wanted:
        return Verdict.accept(answer)
    try:
        same = "e" not in given.lower() and Fraction(given) == Fraction(wanted)
    except (ValueError, ZeroDivisionError):
        same = False
    return Verdict.accept(answer) if same else Verdict.reject(answer)


VERIFIER = Verifier(check, check)
