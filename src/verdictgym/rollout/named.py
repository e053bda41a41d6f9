"""Policies by the names that the command line uses."""

from collections.abc import Mapping
from typing import Any

from verdictgym.core.errors import UsageError, unknown
from verdictgym.core.loading import load_entry_point
from verdictgym.core.options import check_options
from verdictgym.rollout.openai_policy import OpenAIPolicy
from verdictgym.rollout.policy import OraclePolicy, Policy, RandomPolicy

_FORMS = {
    "oracle": "oracle",
    "random": "random",
    "hf": "hf:MODEL",
    "openai": "openai:MODEL",
    "python": "python:MODULE:NAME",
}
# They say how a model is reached and not what it answers. Two of them may hold a secret.
_TRANSPORT = ("api_key", "base_url", "timeout", "retries", "batch_size")


def load_policy(name: str, options: Mapping[str, Any]) -> Policy:
    """The policy for `oracle`, `random`, `hf:MODEL`, `openai:MODEL` or `python:MODULE:NAME`."""
    kind, _, target = name.partition(":")
    if kind not in _FORMS:
        raise unknown("policy", name, _FORMS.values())
    if bool(target) != (":" in _FORMS[kind]):
        raise UsageError(f"Write that policy as {_FORMS[kind]}.")
    if kind == "openai":
        check_options(OpenAIPolicy, {**options, "model": target}, "the openai policy")
        if "model" in options:
            raise UsageError("Name the model in the policy, as openai:MODEL.")
        return OpenAIPolicy(target, **options)
    if kind == "hf":
        from verdictgym.rollout.hf_policy import HFPolicy

        check_options(HFPolicy, {"model": None, "tokenizer": None, **options}, "the hf policy")
        return HFPolicy.load(target, **options)
    found: Any = {"oracle": OraclePolicy, "random": RandomPolicy}.get(kind)
    if found is None and isinstance(found := load_entry_point(target), type):
        check_options(found, options, name)
    elif options:
        raise UsageError(f"The policy {name} takes no {next(iter(options))!r}. Leave it out.")
    policy: Policy = found(**options) if isinstance(found, type) else found
    return policy


def result_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that bear on results, which are the ones that a run stores."""
    return {name: value for name, value in options.items() if name not in _TRANSPORT}
