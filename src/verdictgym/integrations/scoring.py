"""Rewards for replies that a trainer has already sampled, on one-turn tasks."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from verdictgym.core.errors import Fault, UsageError
from verdictgym.integrations.episode import LiveEpisode

#: A batch's threads mostly wait on verifier workers and sandboxes, which have their own limits.
BATCH_THREADS = 32
# How the common model families spell the token that ends a reply.
_END_OF_TURN = re.compile(r"(<[|｜][\w▁]{1,30}[|｜]>|</s>|<eos>|<end_of_turn>|<turn\|>)\n?\Z")
_END_OF_TURN_CHARACTERS = 40


def score(label: Any, reply: str) -> LiveEpisode:
    """The finished episode in which `reply` is the only turn. Safe to call from threads."""
    with closing(LiveEpisode(label)) as episode:
        if episode.max_turns > 1:
            raise UsageError(
                f"{episode.row.env_id} takes up to {episode.max_turns} turns, and a reward "
                "function sees one. Use the multi-turn adapter, or export with -o max_turns=1."
            )
        episode.step(reply)
    return episode


def score_batch(labels: Sequence[Any], replies: Sequence[str]) -> list[LiveEpisode | Fault]:
    """`score` for each pair, with a fault in place of the episode that it spoiled."""

    def attempt(pair: tuple[Any, str]) -> LiveEpisode | Fault:
        try:
            return score(*pair)
        except Fault as fault:
            return fault

    pairs = list(zip(labels, replies, strict=True))
    if len(pairs) == 1:
        return [attempt(pairs[0])]
    with ThreadPoolExecutor(BATCH_THREADS) as threads:
        return list(threads.map(attempt, pairs))


def without_end_of_turn(reply: str) -> str:
    """A reply that was decoded with its special tokens, less the one that ended it."""
    found = _END_OF_TURN.search(reply, max(len(reply) - _END_OF_TURN_CHARACTERS, 0))
    return reply[: found.start()] if found else reply
