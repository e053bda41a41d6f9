"""What finds passages for a query."""

from collections.abc import Sequence
from typing import Protocol

from verdictgym.tasks.search.passages import Passage


class Retriever(Protocol):
    """Copies of an environment share it. It may be called from any thread, and should pickle."""

    def search(self, query: str, topk: int) -> Sequence[Passage]:
        """Up to `topk` passages, best first. What this raises is a fault, not a wrong answer."""
