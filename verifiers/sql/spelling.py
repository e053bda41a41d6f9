"""Whether a response is the reference itself, which SQLite then need not be asked about."""

import re

_QUOTED = re.compile(rb"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]""")
_SPACE = b" \t\r\n"
# Space between these pieces means nothing. Within one it may: `x'0a'`, `1e-5` and `<=` are tokens.
_PIECE = re.compile(rb"""(?:[^%b(),<>=!*'"`\[]++|%b)++|[<>=!*]++""" % (_SPACE, _QUOTED.pattern))


class Spelling:
    """A query, up to its spacing and to the case of what is not in quotes."""

    __slots__ = ("_letters", "_pieces", "_quoted")

    def __init__(self, query: str) -> None:
        text = query.rstrip("; \t\r\n").encode(errors="surrogatepass")
        # A quote in a comment opens nothing, and a line break ends one.
        commented = b"--" in text or b"/*" in text
        self._letters = None if commented else text.lower().translate(None, _SPACE)
        self._pieces, self._quoted = _PIECE.findall(text.lower()), _QUOTED.findall(text)

    def matches(self, query: str) -> bool:
        text = query.encode(errors="surrogatepass")
        lower = text.lower()
        return (
            lower.translate(None, _SPACE) == self._letters
            and _PIECE.findall(lower) == self._pieces
            and (not self._quoted or _QUOTED.findall(text) == self._quoted)
        )
