"""Small models and tokenizers, built offline, that behave as real chat models do."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from verdictgym import TaskRow, Verdict
from verdictgym.rollout import Generation, Request, Trajectory, Turn

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
DROPS_REASONING = CHATML.replace("m.content", "m.content.split('</think>')[-1]")
WORDS = "user assistant system Guess my number from to Reply with the only Higher Lower hello"


def chat_tokenizer(template=CHATML):
    """Byte-level BPE whose padding token is also its end of turn, as SmolLM2's is."""
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator([WORDS, *WORDS.split()], trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=bpe, eos_token="<|im_end|>", pad_token="<|im_end|>", chat_template=template
    )


def chat_model(tokenizer, kind="llama", **config):
    """Random weights, large enough that a wrong position or mask changes the logits a lot."""
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    if kind in ("llama", "mistral", "qwen3"):
        sizes |= {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
    ends = {"bos_token_id": None, "eos_token_id": tokenizer.eos_token_id}
    config = {"vocab_size": len(tokenizer), "initializer_range": 0.2, **sizes, **ends, **config}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **config))


def save_chat_model(folder, kind="llama", **config):
    tokenizer = chat_tokenizer()
    chat_model(tokenizer, kind, **config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def chat_request(*texts, seed=0, history=()):
    return Request(chat(*texts), (), None, seed, history)


@torch.no_grad()
def plain_logprobs(model, generation, temperature=1.0):
    """The reply's log-probabilities from an ordinary forward pass on that sequence alone."""
    ids = torch.tensor([[*generation.prompt_ids, *generation.token_ids]])
    logits = model(input_ids=ids).logits[0, len(generation.prompt_ids) - 1 : -1].float()
    chosen = torch.tensor(generation.token_ids)[:, None]
    return (logits / temperature).log_softmax(-1).gather(1, chosen)[:, 0].tolist()


def scored_episode(rewards, lengths=None, *, env_id="a/A-v0", valid=True, cut=False, **fields):
    """An episode with a turn for each reward, and replies of the given lengths in tokens."""
    turns, ids = [], []
    for reward, length in zip(rewards, lengths or [1] * len(rewards), strict=True):
        prompt, reply = [*ids, 7, 8], [9] * length
        ids = prompt + reply
        stop = "length" if cut else "stop"
        generation = Generation("", stop, len(prompt), length, prompt, reply, [-1.0] * length)
        turns.append(Turn(generation, "", reward, valid))
    fields = {"stop_reason": "terminated", "success": False, "verdict": Verdict.reject(), **fields}
    return Trajectory(TaskRow(env_id), "", turns, **fields)
