"""Environments that pose a question and have a verifier judge the answer."""

from collections.abc import Mapping
from random import Random
from typing import Any, ClassVar

from verdictgym.core.env import Env
from verdictgym.core.options import check_range
from verdictgym.core.outcome import Outcome
from verdictgym.core.reply import Reply
from verdictgym.core.task import Task
from verdictgym.core.verdict import Check, Verdict


class QuestionEnv(Env):
    """A subclass names its `verifier` and writes `pose`.

    Options:
        attempts: how many answers may be submitted. It is `max_turns` when that is given, else 1.
        strict: require a marked answer; when false, the verifier may also read one from prose.

    Rewards:
        1 for a correct answer. Under `reward="dense"`, each miss before it takes away an equal
        share (`retries`), so an earlier success earns more.
    """

    verifier: ClassVar[str]
    reply_format = "Give your final answer inside <answer></answer> tags."

    task: Task

    def __init__(self, *, attempts: int | None = None, strict: bool = True, **common: Any) -> None:
        super().__init__(**common)
        check_range("attempts", attempts, 1)
        self.attempts = attempts or self.fixed_turns or 1
        if attempts and attempts > 1:
            self.default_turns += attempts - 1
        self.strict = strict
        self.wrong_answers = 0

    def pose(self, rng: Random) -> Task:
        """Draw a task from `rng`, or look up `task_index`."""
        raise NotImplementedError(f"{type(self).__name__} needs a pose method.")

    def verifier_options(self) -> Mapping[str, Any]:
        """The options that the verifier is called with."""
        return {}

    def feedback(self, verdict: Verdict) -> str:
        """What a wrong answer is told while attempts remain. It must not give the solution."""
        return "Incorrect. Try again."

    def start(self, rng: Random) -> str:
        self.task = self.pose(rng)
        self.wrong_answers = 0
        return self.task.question

    def problem_key(self) -> object:
        return self.task.question

    def oracle_move(self) -> Any:
        return str(self.task.reference) if self.task.solution is None else self.task.solution

    def read_move(self, reply: Reply) -> str | None:
        if reply.answer is not None or self.strict or reply.call is not None:
            return reply.answer
        return reply.text.strip() or None

    def play(self, move: str) -> Outcome | Check:
        # The verifier reads the whole reply, not only its last answer, so that it can see a hedge.
        return Check(self.verifier, self.reply.text, self.task.reference, self.verifier_options())

    def judged(self, verdict: Verdict) -> Outcome:
        if verdict.correct:
            spent = self.wrong_answers / self.attempts
            if not self.tools:  # with no tool to call, a turn with no answer was a miss too
                spent = max(spent, (self.turn - 1) / self.max_turns)
            return Outcome("Correct.", verdict, {"retries": 0.0 - spent})
        self.wrong_answers += 1
        if self.wrong_answers < self.attempts and self.turn < self.max_turns:
            return Outcome.going(self.feedback(verdict))
        return Outcome("Incorrect.", verdict)
