"""Five-letter English words from SCOWL. NOTICE.txt says how they were chosen, and their terms."""

from functools import cache
from importlib.resources import files


@cache
def secrets(inflected: bool) -> tuple[str, ...]:
    """Everyday words; with `inflected`, their plurals and past tenses as well."""
    return _read("common") + (_read("inflected") if inflected else ())


@cache
def known_words() -> frozenset[str]:
    return frozenset(secrets(True) + _read("rare"))


def _read(name: str) -> tuple[str, ...]:
    return tuple(files(__name__).joinpath(f"{name}.txt").read_text("ascii").split())
