"""What a client may ask for. What the operator registered is trusted; a client's words are not."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any, get_args, get_origin

from verdictgym.core.errors import UsageError
from verdictgym.core.options import parameters_of
from verdictgym.core.registry import find_spec
from verdictgym.core.task import TaskRow
from verdictgym.verifiers.registry import find_verifier

# The operator's own environments and verifiers are covered too, so options go by their words.
_FILE_WORDS = {"tasks", "database", "databases", "corpus", "path", "file", "dir", "folder"}
_OPERATORS_WORDS = {
    *("sandbox", "browser", "retriever", "index", "entry", "url", "endpoint", "key", "model"),
    *("timeout", "seconds", "memory", "mb", "limits", "workers"),
}
# Options are sizes, and a generator cannot be interrupted. These only place a range.
_MAX_SIZE = 10_000
_NOT_SIZES = ("low", "high", "largest")
_MAX_NESTING = 6
# Room for a long prompt. Each value is inspected, which for a whole body would take a minute.
_MAX_OPTION_CHARACTERS = 65_536
# Linux's own limit. Resolving a path takes time that grows with the square of its length.
_MAX_PATH = 4096
# Options become keywords, beside these.
_ARGUMENTS = ("verifier", "responses", "references", "response", "reference")
# The judge hands its `answer` to this verifier unseen, so it must be one that reads no file.
_CASCADES = ("math", "qa", "choice")


class Forbidden(UsageError):
    """Something that only the operator may choose."""


def admit_row(fields: Any, data_root: Path | None) -> TaskRow:
    """A client's task row, with its files resolved under `data_root`."""
    row = TaskRow.from_dict(fields)
    return replace(
        row, options=_admit_options(row.options, [find_spec(row.env_id).load()], data_root)
    )


def admit_verifier_options(
    verifier: str | list[str], options: Mapping[str, Any], data_root: Path | None
) -> dict[str, Any]:
    names = [verifier] if isinstance(verifier, str) else dict.fromkeys(verifier)
    admitted = _admit_options(options, [find_verifier(name).takes for name in names], data_root)
    for name in _ARGUMENTS:
        if name in options:
            raise UsageError(f"{name!r} is not an option. Take it out of 'options'.")
    if options.get("cascade") not in (None, *_CASCADES):
        raise Forbidden(f"A client's 'cascade' must be one of: {', '.join(_CASCADES)}.")
    return admitted


def admit_references(
    verifier: str | list[str], references: list[Any], data_root: Path | None
) -> list[Any]:
    names = repeat(verifier) if isinstance(verifier, str) else verifier
    return [
        _admit_fields(one, data_root) if name == "sql" or isinstance(one, dict) else one
        for name, one in zip(names, references, strict=False)
    ]


def _admit_fields(reference: Any, data_root: Path | None) -> dict[str, Any]:
    if not isinstance(reference, dict):  # as JSON text, it could carry a path past this check
        raise UsageError("A sql reference must be an object with a 'query'.")
    return {
        name: _under_root(name, value, data_root) if _words(name) & _FILE_WORDS else value
        for name, value in reference.items()
    }


def _admit_options(
    options: Mapping[str, Any], targets: list[Callable[..., Any]], data_root: Path | None
) -> dict[str, Any]:
    if _too_large(options):
        raise UsageError(f"Options may hold {_MAX_OPTION_CHARACTERS} characters. Use a data file.")
    parameters = [one for target in targets for one in parameters_of(target)[0].values()]
    files = {one.name for one in parameters if _takes_path(one.annotation)}
    return {name: _admit(name, value, data_root, name in files) for name, value in options.items()}


def _too_large(options: Mapping[str, Any]) -> bool:
    try:
        return len(repr(options)) > _MAX_OPTION_CHARACTERS
    except RecursionError:
        return True


def _admit(name: str, value: Any, data_root: Path | None, is_file: bool, depth: int = 0) -> Any:
    if depth > _MAX_NESTING:
        raise UsageError(f"Options may nest {_MAX_NESTING} levels deep.")
    if name.endswith("_column"):
        return value
    if _words(name) & _OPERATORS_WORDS:
        raise Forbidden(f"Only the operator may set {name!r:.60}, by registering an environment.")
    if is_file or _words(name) & _FILE_WORDS:
        return _under_root(name, value, data_root)
    if isinstance(value, dict):
        return {key: _admit(key, item, data_root, False, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_admit(name, item, data_root, False, depth + 1) for item in value]
    if isinstance(value, str) and "://" in value:
        raise Forbidden(f"A client may not name a URL, as {name!r:.60} does.")
    if isinstance(value, int | float) and name not in _NOT_SIZES and abs(value) > _MAX_SIZE:
        raise Forbidden(f"A client may set {name!r:.60} to {_MAX_SIZE} at most.")
    return value


def _under_root(name: str, value: Any, data_root: Path | None) -> Any:
    if value is None or isinstance(value, bool | int):
        return value
    if data_root is None:
        raise Forbidden(f"{name!r:.60} names a file, and this server has no --data-root.")
    if isinstance(value, str) and len(value) <= _MAX_PATH and "://" not in value:
        root = data_root.resolve()
        try:
            path = (root / value).resolve()
        except (ValueError, OSError, RuntimeError):  # a NUL, a name too long, a loop of links
            pass
        else:
            if path.is_relative_to(root):
                return str(path)
    raise Forbidden(f"{name!r:.60} must be a path inside the server's --data-root.")


def _words(name: str) -> set[str]:
    return set(re.split(r"[\W_]+", name.lower()))


def _takes_path(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    if isinstance(kind, type) and issubclass(kind, PathLike):
        return True
    return any(map(_takes_path, get_args(annotation)))
