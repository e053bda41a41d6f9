"""A transformer small enough to train from scratch in a minute, on an environment's own words."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedTokenizerFast

# A word with the space before it, or any one character. Digits are single, so any number is known.
_PIECE = r" ?[A-Za-z]+|[\s\S]"
# Exploration starts as a uniform draw from the vocabulary, so rare words are left out.
_MAX_WORDS = 1000
_UNKNOWN, _REPLY, _END = "<unknown>", "<reply>", "<end>"
_TEMPLATE = (
    "{% for m in messages %}{{ m.content }}"
    f"{{{{ '{_END}' if m.role == 'assistant' else '{_REPLY}' }}}}{{% endfor %}}"
)


def tiny_model(texts: Iterable[str]) -> tuple[Any, Any]:
    """A two-layer Llama with weights from torch's generator, and a tokenizer of `texts`' words."""
    counts = Counter(piece for text in texts for piece in re.findall(_PIECE, text))
    words = sorted({*"0123456789", *(word for word, _ in counts.most_common(_MAX_WORDS))})
    vocabulary = {word: id for id, word in enumerate([_UNKNOWN, _REPLY, _END, *words])}
    words_only = Tokenizer(models.WordLevel(vocabulary, unk_token=_UNKNOWN))
    words_only.pre_tokenizer = pre_tokenizers.Split(Regex(_PIECE), "isolated")
    words_only.decoder = decoders.Fuse()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words_only,
        unk_token=_UNKNOWN,
        eos_token=_END,
        pad_token=_END,
        extra_special_tokens=[_REPLY],
        chat_template=_TEMPLATE,
        model_input_names=["input_ids", "attention_mask"],
    )
    sizes = {"hidden_size": 64, "intermediate_size": 128, "max_position_embeddings": 8192}
    shape = {"num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": len(vocabulary)}
    ends = {"bos_token_id": None, "eos_token_id": vocabulary[_END]}
    config = LlamaConfig.from_dict({**sizes, **shape, **ends})
    return AutoModelForCausalLM.from_config(config), tokenizer
