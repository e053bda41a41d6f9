from math import log

import pytest
import torch

from verdictgym.train import losses


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss", "clipped"),
    [
        (1.0, 2, -2.0, False),
        (1.25, 2, -2.5, False),
        (1.5, 2, -2.6, True),
        (0.5, 2, -1.0, False),
        (0.5, -2, 1.6, True),
        (1.5, -2, 3.0, False),
    ],
)
def test_the_surrogate_clips_only_what_would_gain(ratio, advantage, loss, clipped):
    logprob = torch.tensor(log(ratio) - 1, requires_grad=True)
    found, flag = losses.clipped_surrogate(logprob, torch.tensor(-1), advantage, 0.2, 0.3)
    found.backward()
    assert (found.item(), flag.item()) == (pytest.approx(loss), clipped)
    assert logprob.grad.item() == pytest.approx(0 if clipped else loss)


def test_the_kl_estimate_averages_to_the_divergence():
    policy, reference = torch.tensor([0.7, 0.2, 0.1]), torch.tensor([0.2, 0.5, 0.3])
    estimates = losses.kl_estimate(policy.log(), reference.log())
    exact = 0.7 * log(0.7 / 0.2) + 0.2 * log(0.2 / 0.5) + 0.1 * log(0.1 / 0.3)
    assert (policy @ estimates).item() == pytest.approx(exact)
    assert (estimates >= 0).all()


def test_entropy_and_its_gradient_survive_impossible_tokens():
    logits = torch.tensor([[0.0, 0.0, log(2), -torch.inf]], requires_grad=True)
    found = losses.entropy(logits.log_softmax(-1))
    found.backward()
    assert found.item() == pytest.approx(1.5 * log(2))
    assert logits.grad.isfinite().all()


@pytest.mark.parametrize(
    ("normalize", "weights"),
    [("token", [1 / 4] * 4), ("episode", [1 / 6] * 3 + [1 / 2]), ("constant", [1 / 20] * 4)],
)
def test_each_tokens_share_of_the_loss(normalize, weights):
    found = losses.token_weights(torch.tensor([5, 5, 5, 2]), normalize, max_tokens=10)
    assert found.tolist() == pytest.approx(weights)
