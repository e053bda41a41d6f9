"""From finished episodes to the tokens that are trained on, and their advantages."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from verdictgym.rollout.policy import Generation
from verdictgym.rollout.sources import groups, is_flat
from verdictgym.rollout.tokens import training_rows
from verdictgym.rollout.trajectory import Trajectory
from verdictgym.train.advantages import (
    FLAT,
    Floats,
    discounted_returns,
    gae,
    relative,
    standardized,
)
from verdictgym.train.settings import Settings


@dataclass(frozen=True, slots=True)
class Row:
    """A sequence for the model. Its outputs at `columns` predict the batch's tokens `tokens`."""

    ids: Sequence[int]
    columns: Sequence[int]
    tokens: range


@dataclass(frozen=True, slots=True)
class Batch:
    """The arrays have an entry for each token that the policy wrote, and none for any other.

    Attributes:
        logprobs: as sampled.
        episodes: the index of the episode that each token is from.
    """

    rows: Sequence[Row]
    targets: NDArray[np.int64]
    logprobs: NDArray[np.float32]
    episodes: NDArray[np.int64]

    @classmethod
    def of(cls, episodes: Sequence[Sequence[Generation]]) -> Self:
        rows: list[Row] = []
        targets: list[int] = []
        logprobs: list[float] = []
        owners: list[int] = []
        for episode, generations in enumerate(episodes):
            for row in training_rows(generations):
                acted = [at for at, turn in enumerate(row.turns) if turn >= 0]
                tokens = range(len(targets), len(targets) + len(acted))
                # The last id predicts nothing. Without it, rows that differ only there are one.
                rows.append(Row(row.ids[:-1], [at - 1 for at in acted], tokens))
                targets += [row.ids[at] for at in acted]
                logprobs += [row.logprobs[at] for at in acted]
                owners += [episode] * len(acted)
        return cls(rows, np.array(targets), np.array(logprobs, np.float32), np.array(owners))


def trainable(trajectories: Sequence[Trajectory], settings: Settings) -> list[Trajectory]:
    """The episodes to learn from. Those that ended in our error are never among them."""
    kept = [one for one in trajectories if one.stop_reason != "error" and one.turns]
    if settings.drop_void_turns:
        kept = [one for one in kept if all(turn.valid for turn in one.turns)]
    if settings.drop_cut_replies:
        kept = [one for one in kept if all(t.generation.stop_reason != "length" for t in one.turns)]
    if settings.drop_flat_groups:
        kept = [one for group in groups(kept) if not is_flat(group, FLAT) for one in group]
    return kept


def grpo_advantages(episodes: Sequence[Trajectory], settings: Settings) -> Floats:
    """For each token, how its episode or turn did beside those of its group and role."""
    returns, owners, turns, lengths = [], [], [], []
    for one in episodes:
        by_turn = settings.credit == "turn"
        rewards = [turn.reward for turn in one.turns] if by_turn else [one.reward]
        returns += discounted_returns(rewards, settings.gamma)
        owners += [one] * len(rewards)
        turns += list(range(len(rewards)))
        lengths += _lengths(one) if by_turn else [sum(_lengths(one))]
    keys = [(one.group, one.role, turn) for one, turn in zip(owners, turns, strict=True)]
    advantages = relative(returns, keys, settings.baseline)
    if settings.scale != "none":
        within = keys if settings.scale == "group" else [_pool(one, settings) for one in owners]
        advantages = standardized(advantages, within)
    return np.repeat(advantages, lengths)


def ppo_advantages(
    episodes: Sequence[Trajectory], values: Sequence[float], settings: Settings
) -> tuple[Floats, Floats]:
    """For each token, its advantage given the value head's `values`, and the head's target."""
    advantages: list[float] = []
    pools: list[Hashable] = []
    for one in episodes:
        lengths, rewards = _lengths(one), [turn.reward for turn in one.turns]
        own = values[len(advantages) : len(advantages) + sum(lengths)]
        advantages += gae(rewards, lengths, own, settings.gamma, settings.gae_lambda)
        pools += [_pool(one, settings)] * len(own)
    raw = np.array(advantages)
    return raw if settings.scale == "none" else standardized(raw, pools), raw + np.array(values)


def _pool(episode: Trajectory, settings: Settings) -> Hashable:
    """Advantages are standardised among the episodes for which this is the same."""
    pools = {"group": episode.group, "env": episode.row.env_id}
    return pools.get(settings.scale), episode.role


def _lengths(episode: Trajectory) -> list[int]:
    return [len(turn.generation.token_ids or ()) for turn in episode.turns]
