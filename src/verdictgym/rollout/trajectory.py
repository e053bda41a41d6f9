"""The record of one episode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from verdictgym.core.errors import UsageError
from verdictgym.core.task import TaskRow
from verdictgym.core.verdict import Verdict
from verdictgym.rollout.policy import Generation, Message

FORMAT_VERSION = 1

StopReason = Literal["terminated", "truncated", "error"]


@dataclass(frozen=True, slots=True)
class Turn:
    """A reply, and the observation and reward that followed it.

    `verdict` is set on the last turn, and on any other whose answer a verifier judged.
    """

    generation: Generation
    observation: str
    reward: float
    valid: bool = True
    rewards: Mapping[str, float] = field(default_factory=dict)
    verdict: Verdict | None = None

    @property
    def reply(self) -> str:
        return self.generation.text

    def to_dict(self) -> dict[str, Any]:
        return {
            "generation": self.generation.to_dict(),
            "observation": self.observation,
            "reward": self.reward,
            "valid": self.valid,
            "rewards": dict(self.rewards),
            "verdict": self.verdict and self.verdict.to_dict(),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(
            Generation.from_dict(fields["generation"]),
            fields["observation"],
            fields["reward"],
            fields["valid"],
            fields["rewards"],
            fields["verdict"] and Verdict.from_dict(fields["verdict"]),
        )


@dataclass(frozen=True, slots=True)
class Trajectory:
    """One finished episode, as one player saw it.

    Attributes:
        row: rebuilds the episode.
        prompt: the first observation.
        stop_reason: `terminated` is a result, `truncated` an outside limit such as a full context,
            and `error` a fault of ours or of the policy's server. Never train on an `error`.
        success: None for an `error`.
        group, sample: episodes of one group share a problem.
        window: how many of the last turns the policy was shown; None is all of them.
        role: the player's seat, in self-play.
    """

    row: TaskRow
    prompt: str
    turns: Sequence[Turn]
    stop_reason: StopReason
    success: bool | None
    verdict: Verdict | None = None
    error: str | None = None
    group: int = 0
    sample: int = 0
    system: str | None = None
    tools: Sequence[Mapping[str, Any]] = ()
    window: int | None = None
    role: int | None = None

    @property
    def reward(self) -> float:
        """The sum of the turns' rewards."""
        return sum((turn.reward for turn in self.turns), 0.0)

    @property
    def messages(self) -> list[Message]:
        """The whole conversation, ending with the last observation."""
        return conversation(self.system, self.prompt, self.turns)

    def context(self, turn: int) -> list[Message]:
        """The messages that `turns[turn]` replied to."""
        return conversation(self.system, self.prompt, self.turns[:turn], self.window)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "row": self.row.to_dict(),
            "group": self.group,
            "sample": self.sample,
            "role": self.role,
            "stop_reason": self.stop_reason,
            "success": self.success,
            "reward": self.reward,
            "verdict": self.verdict and self.verdict.to_dict(),
            "error": self.error,
            "system": self.system,
            "tools": list(self.tools),
            "window": self.window,
            "prompt": self.prompt,
            "turns": [turn.to_dict() for turn in self.turns],
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        check_version(fields)
        return cls(
            row=TaskRow.from_dict(fields["row"]),
            prompt=fields["prompt"],
            turns=tuple(map(Turn.from_dict, fields["turns"])),
            stop_reason=fields["stop_reason"],
            success=fields["success"],
            verdict=fields["verdict"] and Verdict.from_dict(fields["verdict"]),
            error=fields["error"],
            group=fields["group"],
            sample=fields["sample"],
            system=fields["system"],
            tools=tuple(fields["tools"]),
            window=fields["window"],
            role=fields["role"],
        )


def conversation(
    system: str | None, prompt: str, turns: Sequence[Turn], window: int | None = None
) -> list[Message]:
    """Chat messages. A window keeps the first observation, which holds the instructions."""
    messages = [] if system is None else [{"role": "system", "content": system}]
    messages.append({"role": "user", "content": prompt})
    for turn in turns if window is None else turns[-window:]:
        messages.append({"role": "assistant", "content": turn.generation.text})
        messages.append({"role": "user", "content": turn.observation})
    return messages


def check_version(fields: Mapping[str, Any]) -> None:
    """Refuse a stored record that this release cannot read."""
    version = fields.get("format_version") if isinstance(fields, Mapping) else None
    if type(version) is not int:
        raise UsageError("It has no format_version, so VerdictGym did not write it.")
    if version > FORMAT_VERSION:
        raise UsageError(f"It is in format {version}, which needs a newer VerdictGym. Upgrade.")
