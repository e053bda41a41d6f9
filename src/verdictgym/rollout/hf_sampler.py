"""Samples replies in a batch. Each reply has its own random stream, whatever it is batched with."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, GenerationConfig

from verdictgym.core.errors import Fault
from verdictgym.rollout.hf_model import CausalModel
from verdictgym.rollout.prefix_tree import Path, PrefixTree, packs, visibility

# On a CPU, attention over a larger tree costs more than the larger matrix products save.
_PACK_TOKENS = {"cpu": 512}
_GPU_PACK_TOKENS = 4096
# Keys and values are kept from turn to turn until they take this many bytes.
_CACHE_BYTES = 2**30


@dataclass(slots=True)
class Draft:
    """A reply being sampled."""

    prompt: Sequence[int]
    max_tokens: int
    rng: Random
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)


class Sampler:
    """Computes each distinct prefix once: across a batch, and from one turn to the next."""

    def __init__(self, model: CausalModel, stop_ids: Collection[int]) -> None:
        self.model = model
        self.stop_ids = stop_ids
        self.forget()

    def forget(self) -> None:
        """Drop the cached keys and values. Call it whenever the weights change."""
        self._tree = PrefixTree()
        self._states: list[Tensor] = []  # keys and values of each layer, as (head, node, width)

    @torch.no_grad()
    def complete(self, drafts: Sequence[Draft], temperature: float) -> None:
        """Fill in each draft. At temperature 0, take the likeliest tokens."""
        if not self.model.shares_prefixes:
            # `generate` goes on with finished replies, which must not run past the context's end.
            for limit in {draft.max_tokens for draft in drafts}:
                self._generate([d for d in drafts if d.max_tokens == limit], temperature)
            return
        if sum(states.nbytes for states in self._states) > _CACHE_BYTES:
            self.forget()
        distinct: dict[tuple[int, ...], int] = {}
        rows = [distinct.setdefault(tuple(draft.prompt), len(distinct)) for draft in drafts]
        try:
            logits, paths = self._prefill(list(distinct))
        except BaseException:
            self.forget()  # the tree may hold nodes that were never computed
            raise
        self._decode(drafts, rows, logits, paths, temperature)

    def _prefill(self, prompts: Sequence[Sequence[int]]) -> tuple[Tensor, list[Path]]:
        found: dict[int, tuple[Tensor, Path]] = {}
        for pack in packs(prompts, _PACK_TOKENS.get(self.model.device.type, _GPU_PACK_TOKENS)):
            known = len(self._tree)
            paths = [self._tree.add(prompts[index]) for index in pack]
            found.update(
                zip(pack, zip(self._extend(paths, known), paths, strict=True), strict=True)
            )
        ordered = [found[index] for index in range(len(prompts))]
        return torch.stack([logits for logits, _ in ordered]), [path for _, path in ordered]

    def _extend(self, paths: Sequence[Path], known: int) -> Tensor:
        """Compute the nodes from `known` on, and the logits at the end of each path."""
        nodes = np.unique(np.concatenate(paths))
        ends = np.array([path[-1] for path in paths])
        # Logits are not cached, so a path's end is computed even if it is known.
        needed = (nodes >= known) | np.isin(nodes, ends)
        past, fresh = nodes[~needed], nodes[needed]
        column = np.empty(len(self._tree), dtype=np.int64)
        column[np.concatenate([past, fresh])] = np.arange(len(nodes))
        cache = self._gather(past[None]) if len(past) else DynamicCache()
        logits, _ = self.model.forward_tree(
            [self._tree.tokens[node] for node in fresh],
            [self._tree.depths[node] for node in fresh],
            visibility([column[path] for path in paths], len(nodes), len(past)),
            self.model.tensor(column[ends] - len(past)),
            cache=cache,
        )
        computed = [states[0, :, len(past) :] for layer in cache for states in layer[:2]]
        self._store(self.model.tensor(fresh), computed)
        return logits[0]

    def _store(self, nodes: Tensor, computed: Sequence[Tensor]) -> None:
        self._states = self._states or [states[:, :0] for states in computed]
        if len(self._tree) > self._states[0].shape[1]:
            more = (0, 0, 0, len(self._tree) * 3 // 2 - self._states[0].shape[1])
            self._states = [torch.nn.functional.pad(states, more) for states in self._states]
        for stored, states in zip(self._states, computed, strict=True):
            stored[:, nodes] = states

    def _gather(self, nodes: Path) -> Any:
        """A cache with a row for each row of `nodes`."""
        index, cache = self.model.tensor(nodes), DynamicCache()
        for layer in range(len(self._states) // 2):
            keys, values = self._states[2 * layer : 2 * layer + 2]
            cache.update(keys[:, index].transpose(0, 1), values[:, index].transpose(0, 1), layer)
        return cache

    def _decode(
        self,
        drafts: Sequence[Draft],
        rows: list[int],
        logits: Tensor,
        paths: Sequence[Path],
        temperature: float,
    ) -> None:
        """Replies that are the same so far share a row of the batch, and finished ones leave it."""
        tensor = self.model.tensor
        nodes, padding = _pad_left(paths)
        mask, cache = tensor(~padding), None
        while True:
            _draw(drafts, logits, rows, temperature)
            going = [pair for pair in zip(drafts, rows, strict=True) if not self._done(pair[0])]
            if not going:
                return
            branches: dict[tuple[int, int], int] = {}
            drafts = [draft for draft, _ in going]
            rows = [branches.setdefault((row, d.ids[-1]), len(branches)) for d, row in going]
            parents = [row for row, _ in branches]
            if cache is None:
                cache = self._gather(nodes[parents])
            elif parents != list(range(len(mask))):
                cache.batch_select_indices(tensor(parents))
            mask = torch.nn.functional.pad(mask[parents], (0, 1), value=True)
            logits = self.model.forward(
                tensor([[token] for _, token in branches]),
                tensor([0]),
                positions=mask.sum(1, keepdim=True) - 1,
                mask=mask,
                cache=cache,
            )[0][:, 0]

    def _generate(self, drafts: Sequence[Draft], temperature: float) -> None:
        """The way for any other model: `generate`, made to emit the tokens that `_draw` picks."""
        stop = min(self.stop_ids)
        ids, padding = _pad_left([draft.prompt for draft in drafts])

        def pick(_: Tensor, logits: Tensor) -> Tensor:
            rows = [row for row, draft in enumerate(drafts) if not self._done(draft)]
            _draw([drafts[row] for row in rows], logits.float(), rows, temperature)
            chosen = self.model.tensor([[stop if self._done(d) else d.ids[-1]] for d in drafts])
            return torch.full_like(logits, -torch.inf).scatter(1, chosen, 0.0)

        # The model's own settings may hold a repetition penalty, which training would not see.
        module = self.model.module
        own = module.generation_config
        module.generation_config = GenerationConfig(
            max_new_tokens=drafts[0].max_tokens, eos_token_id=stop, pad_token_id=stop
        )
        try:
            with self.model.precision():
                mask = self.model.tensor(~padding).long()
                module.generate(
                    input_ids=self.model.tensor(ids), attention_mask=mask, logits_processor=[pick]
                )
        finally:
            module.generation_config = own

    def _done(self, draft: Draft) -> bool:
        ids = draft.ids
        return len(ids) >= draft.max_tokens or (bool(ids) and ids[-1] in self.stop_ids)


def _pad_left(sequences: Sequence[Any]) -> tuple[Path, np.typing.NDArray[np.bool_]]:
    """The sequences as one array, and where it is padding: known from lengths, never from ids."""
    lengths = np.array([len(sequence) for sequence in sequences])
    padding = np.arange(lengths.max()) < (lengths.max() - lengths)[:, None]
    padded = np.zeros(padding.shape, dtype=np.int64)
    padded[~padding] = np.concatenate(sequences)
    return padded, padding


def _draw(drafts: Sequence[Draft], logits: Tensor, rows: list[int], temperature: float) -> None:
    """Append to each draft a token drawn from its row of `logits`."""
    logprobs = torch.log_softmax(logits / (temperature or 1.0), -1)
    if temperature:
        cumulative = logprobs.exp().cumsum(-1, dtype=torch.float64)
        draws = cumulative.new_tensor([draft.rng.random() for draft in drafts])
        found = torch.searchsorted(cumulative, cumulative[:, -1:] * draws, right=True)
        tokens = found[rows, list(range(len(rows)))].clamp(max=logits.shape[-1] - 1)
    else:
        tokens = logprobs.argmax(-1)[rows]
    chosen = logprobs[rows, tokens]
    if not chosen.isfinite().all():
        raise Fault("The model's logits are not finite, so its weights have diverged.")
    for draft, token, logprob in zip(drafts, tokens.tolist(), chosen.tolist(), strict=True):
        draft.ids.append(token)
        draft.logprobs.append(logprob)
