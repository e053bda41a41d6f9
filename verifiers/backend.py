"""Runs checks: one, a batch, or a stream."""

from collections.abc import Sequence
from typing import Any

from verdictgym.core.loading import load_entry_point
from verdictgym.core.verdict import Check, Verdict


def run_check(check: Check) -> Verdict:
    verifier = load_entry_point(f"verdictgym.verifiers.{check.verifier}:VERIFIER")
    arguments = check.response, check.reference
    verdict: Verdict | None = verifier.quick and verifier.quick(*arguments, **check.options)
    return verdict or verifier.check(*arguments, **check.options)


def run_checks(checks: Sequence[Check], *, workers: int | None = None) -> list[Verdict]:
    return [run_check(check) for check in checks]


def verify(verifier: str, response: str, reference: Any, /, **options: Any) -> Verdict:
    return run_check(Check(verifier, response, reference, options))
