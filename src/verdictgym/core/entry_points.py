"""What Gymnasium calls to build an environment: this module has an attribute for each id.

Gymnasium gives an entry point no id, and can store a spec as JSON only if its entry point is text.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from verdictgym.core.env import Env
from verdictgym.core.errors import UsageError
from verdictgym.core.registry import make


def __getattr__(name: str) -> Callable[..., Env]:
    if "/" not in name:
        raise AttributeError(name)
    return partial(_make, name)


def _make(id: str, /, render_mode: str | None = None, **options: Any) -> Env:
    if render_mode is not None:  # libraries built on Gymnasium always pass it, mostly as None
        raise UsageError("An observation is text already. Leave out render_mode.")
    return make(id, **options)
