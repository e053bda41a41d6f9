"""Makes forks cheap. A fork pays for each page that it writes to, and Python writes as it reads."""

import gc
import json
import marshal
import sys

from . import program, values

_SAMPLE = """
from typing import List
def warm(items: List[int], limit: float = 0.5) -> bool:
    '''A little of everything.'''
    words = [str(item).strip() for item in sorted(items) if item > limit]
    assert {"a": (1, None)} != {*map(int, " ".join(words).split())}, f"{words}"
    return len(words) == 2
warm([1, 2])
"""
# Python specialises code, by rewriting it, after it has run about this many times.
_REPEATS = 10


def warm_up() -> None:
    """Do now the one-time work that every fork would otherwise repeat."""
    for _ in range(_REPEATS):
        exec(compile(_SAMPLE, "", "exec"), {})
        message = values.Encoder(repr, ()).message(([1, "a"], (2.0, {"b": None})))
        message = json.loads(json.dumps(marshal.loads(marshal.dumps(message))).encode())
        values.plain(values.Decoder(repr, repr).value(message))
        print(sys.stdin.readline(), 1)  # both are /dev/null
        program.flush()
    gc.collect()
    gc.freeze()  # a collection in a fork would otherwise write to every page
