"""One step of learning from a step's episodes: PPO and GRPO, or imitation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean

import numpy as np
import torch

from verdictgym.core.errors import Fault, UsageError
from verdictgym.core.seeding import derive_seed
from verdictgym.rollout.trajectory import Trajectory
from verdictgym.train import losses
from verdictgym.train.batch import Batch, Row, grpo_advantages, ppo_advantages
from verdictgym.train.learner import Learner


def reinforce(learner: Learner, episodes: Sequence[Trajectory], step: int) -> dict[str, float]:
    """Update the policy on episodes that it sampled, and return means over their tokens."""
    settings, tensor = learner.settings, learner.policy.model.tensor
    batch = Batch.of([[turn.generation for turn in one.turns] for one in episodes])
    sampled, owners = tensor(batch.logprobs), tensor(batch.episodes)
    if settings.algorithm == "ppo":
        estimates = learner.predict_all(batch).values.tolist()
        advantages, returns = (
            tensor(a).float() for a in ppo_advantages(episodes, estimates, settings)
        )
    else:
        advantages, returns = tensor(grpo_advantages(episodes, settings)).float(), None
    reference = None
    if settings.kl_weight or settings.measure_kl:
        with learner.as_reference():
            reference = learner.predict_all(batch).logprobs
    progress = (step - 1) / max(settings.steps - 1, 1)
    learning_rate = _between(settings.learning_rate, settings.final_learning_rate, progress)
    entropy_weight = _between(settings.entropy_weight, settings.final_entropy_weight, progress)

    sums: dict[str, float] = defaultdict(float)
    totals: list[float] = []
    norms: list[float] = []
    gap = 0.0
    for rows in _minibatches(batch, episodes, learner, step):
        tokens = tensor(np.concatenate([row.tokens for row in rows]))
        weights = torch.zeros_like(sampled)
        weights[tokens] = losses.token_weights(
            owners[tokens], settings.normalize, settings.max_tokens
        )
        totals.append(0.0)
        for at, logprobs, entropies, values in learner.predict(batch, rows):
            loss, clipped = losses.clipped_surrogate(
                logprobs, sampled[at], advantages[at], settings.clip_low, settings.clip_high
            )
            loss = loss - entropy_weight * entropies
            terms = {"entropy": entropies, "clip_share": clipped}
            if reference is not None:
                terms["kl"] = losses.kl_estimate(logprobs, reference[at])
                loss = loss + settings.kl_weight * terms["kl"]
            if returns is not None:
                terms["value_loss"] = losses.value_error(values, returns[at])
                loss = loss + settings.value_weight * terms["value_loss"]
            total = (weights[at] * loss).sum()
            total.backward()
            totals[-1] += total.item()
            for name, term in terms.items():
                sums[name] += term.sum().item()
            if not norms:  # the weights are still those that sampled
                gap += (logprobs - sampled[at]).abs().sum().item() / len(tokens)
        if gap > settings.max_logprob_gap:
            raise Fault(
                f"Sampling and training disagree on log-probabilities by {gap:.3g} a token, which "
                f"is over 'max_logprob_gap' ({settings.max_logprob_gap})."
            )
        norms.append(learner.step(learning_rate, totals[-1]))
    means = {name: value / (settings.epochs * len(sampled)) for name, value in sums.items()}
    return {**means, "logprob_gap": gap, "loss": fmean(totals), "grad_norm": fmean(norms)}


def imitate(learner: Learner, episodes: Sequence[Trajectory]) -> float:
    """One supervised update on episodes played in text. Returns the mean loss of their replies."""
    settings = learner.settings
    limit = learner.policy.max_context or np.inf
    replies = [reply for one in episodes for reply in learner.policy.encoder.with_ids(one)]
    fitting = [g for g in replies if len(g.prompt_ids or ()) + len(g.token_ids or ()) <= limit]
    if not fitting:
        raise UsageError(f"No oracle reply fits a context of {limit} tokens. Use easier problems.")
    batch = Batch.of([[reply] for reply in fitting])
    total = 0.0
    for prediction in learner.predict(batch, batch.rows):
        loss = -prediction.logprobs.sum() / len(batch.targets)
        loss.backward()
        total += loss.item()
    learner.step(settings.warm_start_learning_rate or settings.learning_rate, total)
    return total


def _minibatches(
    batch: Batch, episodes: Sequence[Trajectory], learner: Learner, step: int
) -> Iterator[list[Row]]:
    """The rows of each update. A group stays together, so that its prompt is computed once."""
    settings = learner.settings
    groups: dict[int, list[Row]] = {}
    for row in batch.rows:
        groups.setdefault(episodes[batch.episodes[row.tokens[0]]].group, []).append(row)
    rng = Random(derive_seed(settings.seed, "minibatches", step))
    for _ in range(settings.epochs):
        order = rng.sample(list(groups.values()), len(groups))
        for part in range(min(settings.minibatches, len(order))):
            yield [row for group in order[part :: settings.minibatches] for row in group]


def _between(first: float, last: float | None, progress: float) -> float:
    return first if last is None else first + progress * (last - first)
