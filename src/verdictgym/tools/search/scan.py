"""BM25 over a few hundred passages, for a world that lasts one episode.

An episode makes only a few searches, so scanning the text for each word costs far less than
building even an in-memory tantivy index.
"""

import math
import re
from collections.abc import Iterable
from heapq import nsmallest

from verdictgym.tasks.search.passages import Passage

_WORD = re.compile(r"\w+")
_PUNCTUATION = str.maketrans(".,;:!?'\"()-", " " * 11)
_K1, _TITLE_WEIGHT = 1.2, 3
_MAX_WORDS = 64


class ScanRetriever:
    """The passages are about equally long, so length is not normalised."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self._passages = tuple(passages)
        self._texts: list[str] = []

    def search(self, query: str, topk: int) -> list[Passage]:
        if not self._texts:
            joined = "\n".join(
                f" {f'{p.title}  ' * _TITLE_WEIGHT}{p.text} " for p in self._passages
            )
            self._texts = joined.lower().translate(_PUNCTUATION).split("\n")
        words = _WORD.findall(query.lower())[:_MAX_WORDS]
        scores: dict[int, float] = {}
        for word in dict.fromkeys(words):
            padded = f" {word} "
            found = [number for number, text in enumerate(self._texts) if padded in text]
            weight = math.log(1 + (len(self._texts) - len(found) + 0.5) / (len(found) + 0.5))
            for number in found:
                times = self._texts[number].count(padded)
                scores[number] = scores.get(number, 0) + weight * times / (times + _K1)
        # As in any encyclopedia, the page whose title is the query comes first.
        title = " ".join(words)
        best = nsmallest(
            topk, scores, lambda n: (self._passages[n].title.lower() != title, -scores[n], n)
        )
        return [self._passages[number] for number in best]
