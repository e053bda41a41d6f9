"""Imports that wait until they are needed: entry points, plugins and optional extras."""

from importlib import import_module
from types import ModuleType
from typing import Any

from verdictgym.core.errors import UsageError


def load_entry_point(entry_point: str) -> Any:
    """The object that `package.module:name` names."""
    module_name, _, path = entry_point.partition(":")
    if not module_name or not path:
        raise UsageError(f"{entry_point!r} is not an entry point. Write it as module:name.")
    if module_name.endswith(".py") or "/" in module_name:
        stem = module_name.rpartition("/")[2].removesuffix(".py")
        raise UsageError(
            f"{entry_point!r} names a file. Write {stem}:{path}, with its folder on PYTHONPATH."
        )
    try:
        found: Any = import_module(module_name)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"Cannot load {entry_point!r}: {error}. Install it, or put it on PYTHONPATH."
        ) from error
    for name in path.split("."):
        if not hasattr(found, name):
            raise UsageError(f"Cannot load {entry_point!r}: {module_name} has no {path!r}.")
        found = getattr(found, name)
    return found


def plugins(group: str) -> dict[str, str]:
    """The entry points that installed packages declare in `group`, by name."""
    from importlib.metadata import entry_points  # slow to import, and rarely needed

    return {entry.name: entry.value for entry in entry_points(group=group)}


def require_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f"In a VerdictGym checkout, run: pip install '.[{extra}]'"
        ) from error
