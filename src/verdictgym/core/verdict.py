"""A verifier's question and its answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

Status = Literal["correct", "incorrect", "no_answer", "timeout", "error"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a verifier made of one response.

    `score` is None only for `error`, which means that the reference or our machinery failed.
    Nothing that a response contains may cause it.
    """

    status: Status
    score: float | None
    extracted: str | None = None
    reason: str = ""

    @property
    def correct(self) -> bool:
        return self.status == "correct"

    @classmethod
    def accept(cls, extracted: str | None = None, reason: str = "") -> Self:
        return cls("correct", 1.0, extracted, reason)

    @classmethod
    def reject(cls, extracted: str | None = None, reason: str = "", score: float = 0.0) -> Self:
        return cls("incorrect", score, extracted, reason)

    @classmethod
    def no_answer(cls, reason: str) -> Self:
        return cls("no_answer", 0.0, None, reason)

    @classmethod
    def timeout(cls, reason: str, extracted: str | None = None) -> Self:
        return cls("timeout", 0.0, extracted, reason)

    @classmethod
    def error(cls, reason: str) -> Self:
        return cls("error", None, None, reason)

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "score": self.score,
            "correct": self.correct,
            "extracted": self.extracted,
            "reason": self.reason,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(fields["status"], fields["score"], fields["extracted"], fields["reason"])


@dataclass(frozen=True, slots=True)
class Check:
    """A request for a verdict, which a caller can run at once, batch or await."""

    verifier: str
    response: str
    reference: Any
    options: Mapping[str, Any] = field(default_factory=dict)
