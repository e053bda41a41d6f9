"""The weights being trained, their optimiser, and what they predict for a batch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import GenerationConfig

from verdictgym.core.errors import Fault
from verdictgym.core.loading import require_extra
from verdictgym.rollout.hf_policy import HFPolicy
from verdictgym.rollout.prefix_tree import packs
from verdictgym.train.batch import Batch, Row
from verdictgym.train.losses import entropy
from verdictgym.train.settings import Settings

_STATE = "optimizer.pt"


class Prediction(NamedTuple):
    """An entry for each of the batch's tokens `tokens`. `values` are 0 without a value head."""

    tokens: Tensor
    logprobs: Tensor
    entropies: Tensor
    values: Tensor


class Learner:
    """A model, in full or under LoRA. `policy` samples from the very same weights."""

    def __init__(self, model: Any, tokenizer: Any, settings: Settings) -> None:
        self.settings, self.tokenizer = settings, tokenizer
        rank = settings.lora_rank
        self.model = _with_lora(model, rank) if rank else model.requires_grad_()
        self.policy = HFPolicy(
            self.model,
            tokenizer,
            temperature=settings.temperature,
            max_tokens=settings.max_tokens,
            max_context=settings.max_context,
            batch_size=settings.batch_size,
            template_options=settings.template_options,
        )
        self.weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        for weight in self.weights:
            # Weights mapped from a file are aligned otherwise, which changes how products round.
            weight.data = weight.data.clone()
        width = model.get_output_embeddings().weight.shape[1]
        self.value_head = nn.Sequential(
            nn.RMSNorm(width, elementwise_affine=False), nn.Linear(width, 1)
        )
        for weight in self.value_head.to(model.device).parameters():
            nn.init.zeros_(weight)
        self.reference: list[Tensor] = []
        self.restart()

    def restart(self) -> None:
        """Begin a stage: a fresh optimiser, and the present weights as the reference."""
        settings = self.settings
        head: dict[str, Any] = {
            "params": self.value_head.parameters(),
            "lr": settings.value_learning_rate,
        }
        self.optimizer = torch.optim.Adam([{"params": self.weights}, head], fused=True)
        if settings.kl_weight or settings.measure_kl or settings.self_play:
            self.reference = [weight.detach().clone() for weight in self.weights]

    def predict(self, batch: Batch, rows: Sequence[Row]) -> Iterator[Prediction]:
        """A forward pass for each pack of `rows`. Call `backward` on one before taking the next."""
        model, critic = self.policy.model, self.settings.algorithm == "ppo"
        budget = self.settings.pack_tokens if model.shares_prefixes else -1
        for pack in packs([row.ids for row in rows], budget):
            chosen = [rows[index] for index in pack]
            tokens = np.concatenate([row.tokens for row in chosen])
            ids, columns = [row.ids for row in chosen], [row.columns for row in chosen]
            logits, hidden, at = model.predict(ids, columns, hidden=critic)
            distributions = torch.log_softmax(logits / self.settings.temperature, -1)
            logprobs = distributions[at, model.tensor(batch.targets[tokens])]
            with torch.set_grad_enabled(torch.is_grad_enabled() and self._rewards_entropy):
                entropies = entropy(distributions)[at]
            values = self.value_head(hidden)[at, 0] if critic else torch.zeros_like(logprobs)
            yield Prediction(model.tensor(tokens), logprobs, entropies, values)

    @torch.no_grad()
    def predict_all(self, batch: Batch) -> Prediction:
        """For all of the batch's tokens, in order, with no gradient."""
        joined = [torch.cat(parts) for parts in zip(*self.predict(batch, batch.rows), strict=True)]
        order = joined[0].argsort()
        return Prediction(*(part[order] for part in joined))

    def step(self, learning_rate: float, loss: float) -> float:
        """Apply the gradients, unless they or `loss` are not finite, and return their norm."""
        weights = [*self.weights, *self.value_head.parameters()]
        norm = float(nn.utils.clip_grad_norm_(weights, self.settings.max_grad_norm, foreach=True))
        if not np.isfinite(norm + loss):
            raise Fault(f"The loss ({loss:.3g}) or its gradient ({norm:.3g}) is not finite.")
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.policy.forget()
        return norm

    @contextmanager
    def as_reference(self) -> Iterator[None]:
        """Within this, the model has the weights that it had when the stage began."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def save(self, folder: Path) -> None:
        """Write what `transformers` or `peft` loads, and beside it the optimiser's state."""
        self._refuse_if_diverged()
        # Without this option, peft asks the hub whether the vocabulary has changed.
        options = {"save_embedding_layers": False} if self.settings.lora_rank else {}
        self.model.save_pretrained(folder, **options)
        self.tokenizer.save_pretrained(folder)
        # A policy that was only ever cut at `max_tokens` has not learned to stop by itself.
        stop_ids, longest = sorted(self.policy.encoder.stop_ids), self.settings.max_tokens
        GenerationConfig(
            max_new_tokens=longest, eos_token_id=stop_ids, pad_token_id=stop_ids[0]
        ).save_pretrained(folder)
        state = {
            "optimizer": self.optimizer.state_dict(),
            "value_head": self.value_head.state_dict(),
        }
        torch.save({"format_version": 1, **state, "reference": self.reference}, folder / _STATE)

    def load(self, folder: Path) -> None:
        """Take up what `save` wrote. A model trained in full is itself loaded from `folder`."""
        if self.settings.lora_rank:
            peft = require_extra("peft", "train")
            peft.set_peft_model_state_dict(self.model, peft.load_peft_weights(str(folder)))
        state = torch.load(folder / _STATE, self.policy.model.device, weights_only=True)
        self.optimizer.load_state_dict(state["optimizer"])
        self.value_head.load_state_dict(state["value_head"])
        self.reference = state["reference"]
        self.policy.forget()

    @property
    def _rewards_entropy(self) -> bool:
        return bool(self.settings.entropy_weight or self.settings.final_entropy_weight)

    def _refuse_if_diverged(self) -> None:
        """An update can leave weights that are finite, yet overflow as soon as they are used."""
        probe = self.policy.model.predict([[0, 1, 2]], [[2]])[0].logsumexp(-1)
        gradients = torch.autograd.grad(probe, self.weights, materialize_grads=True)
        if not all(tensor.isfinite().all() for tensor in (probe, *gradients, *self.weights)):
            raise Fault(
                "The weights have diverged: the model's logits or gradients are not finite."
            )

    def _swap(self) -> None:
        for weight, other in zip(self.weights, self.reference, strict=True):
            weight.data, other.data = other.data, weight.data
        self.policy.forget()


def _with_lora(model: Any, rank: int) -> Any:
    peft = require_extra("peft", "train")
    config = peft.LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    return peft.get_peft_model(model, config)
