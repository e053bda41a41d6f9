"""The terms of the loss. Each takes one entry for each token that the policy wrote."""

from typing import Literal

import torch
from torch import Tensor

# A log ratio beyond this is hopeless anyway, and its exponential would overflow the gradient.
_MAX_LOG_RATIO = 20.0


def clipped_surrogate(
    logprobs: Tensor, old_logprobs: Tensor, advantages: Tensor, clip_low: float, clip_high: float
) -> tuple[Tensor, Tensor]:
    """PPO's policy loss, and whether clipping took away each token's gradient."""
    ratio = _ratio(logprobs - old_logprobs)
    plain = -advantages * ratio
    clipped = -advantages * ratio.clamp(1 - clip_low, 1 + clip_high)
    return torch.maximum(plain, clipped), clipped > plain


def kl_estimate(logprobs: Tensor, reference_logprobs: Tensor) -> Tensor:
    """An unbiased and never negative estimate of KL(policy || reference) from sampled tokens."""
    log_ratio = reference_logprobs - logprobs
    return _ratio(log_ratio) - log_ratio - 1


def entropy(distributions: Tensor) -> Tensor:
    """The entropy of each row of log-probabilities, where some may be minus infinity."""
    return -(distributions.exp() * distributions.nan_to_num(torch.nan, neginf=0.0)).sum(-1)


def value_error(values: Tensor, returns: Tensor) -> Tensor:
    return 0.5 * (values - returns) ** 2


def token_weights(
    episodes: Tensor, normalize: Literal["token", "episode", "constant"], max_tokens: int
) -> Tensor:
    """Each token's share of an update's loss, given the episode that each token is from.

    The shares come from the whole update, so it does not matter how it is cut into passes.
    `token` is DAPO's mean over tokens, `episode` GRPO's mean of each episode's mean, and `constant`
    Dr. GRPO's sum over a fixed length.
    """
    _, index, lengths = episodes.unique(return_inverse=True, return_counts=True)
    if normalize == "episode":
        return torch.reciprocal(len(lengths) * lengths[index])
    count = len(episodes) if normalize == "token" else len(lengths) * max_tokens
    return torch.full(episodes.shape, 1 / count, device=episodes.device)


def _ratio(log_ratio: Tensor) -> Tensor:
    return log_ratio.clamp(max=_MAX_LOG_RATIO).exp()
