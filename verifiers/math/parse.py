"""From the text of an answer to its tree."""

import re

from verdictgym.verifiers.math.expression import number
from verdictgym.verifiers.math.phrases import phrase, without_remarks
from verdictgym.verifiers.math.structure import Parser
from verdictgym.verifiers.math.tokens import Token, tokenize
from verdictgym.verifiers.math.tree import (
    MAX_ANSWER_CHARS,
    Malformed,
    Node,
    OverBudget,
    negated,
    symbol,
)

_SIMPLE = re.compile(r"(-?)(?:(\d+(?:\.\d+)?)|\\d?frac\{(\d+)\}\{(\d+)\}|(\d+)/(\d+))", re.ASCII)
_IN_BASE = re.compile(r"\(?([0-9][0-9A-Fa-f]*|[A-F][0-9A-F]+)\)?_\{?\(?(1[1-6])\)?\}?")
_PREFIXED = re.compile(r"0([box])([0-9A-Fa-f]+)")
_CHOICES = frozenset("ABCDEFabcdef")


def parse(text: str, *, second_reading: bool = False, letter_units: bool = False) -> Node:
    """The tree of `text`; a `text` node if it is no formula.

    Raises `Unsupported` for notation that needs computer algebra, and `OverBudget` past a limit.
    """
    if len(text) > MAX_ANSWER_CHARS:
        raise OverBudget(f"the answer is longer than {MAX_ANSWER_CHARS} characters")
    if simple := _SIMPLE.fullmatch(text):
        sign, whole, *parts = simple.groups()
        node = number(whole) if whole else Node("div", tuple(number(p) for p in parts if p))
        return negated(node) if sign else node
    if "_" in text and (based := _IN_BASE.fullmatch(text)):
        return Node("base", (), (based[1].upper().lstrip("0"), based[2]))
    if text[:1] == "0" and (based := _PREFIXED.fullmatch(text)):
        radix = {"b": "2", "o": "8", "x": "16"}[based[1]]
        return Node("base", (), (based[2].upper().lstrip("0"), radix))
    tokens = _trimmed(tokenize(text, second_reading=second_reading, letter_units=letter_units))
    if len(tokens) > 2 and all(token.kind == "sym" and token.text.isupper() for token in tokens):
        # An ordering or a polygon: as a product, ABC would equal ACB.
        return phrase([Token("word", "".join(token.text for token in tokens))])
    try:
        return _choice(tokens) or _formula(tokens)
    except Malformed:
        return phrase(tokens)


def _formula(tokens: list[Token]) -> Node:
    rest, names, domains = without_remarks(tokens)
    node = Parser(rest).answer()
    return node if rest is tokens else Node("given", (node,), (names, domains))


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Without emphasis, quotes, a leading = and closing punctuation."""
    tokens = [
        token
        for place, token in enumerate(tokens)
        if token.kind != "." or (place + 1 < len(tokens) and tokens[place + 1].kind not in "})]")
    ]
    start, end = 0, len(tokens)
    while end - start > 1:
        first, last = tokens[start], tokens[end - 1]
        if last.kind in (".", ",", ";"):
            end -= 1
        elif first.kind in ("=", "~", ":"):
            start += 1
        elif first.text == last.text and first.text in ("*", "^", "_", '"', "'") and end - start > 2:
            start, end = start + 1, end - 1
        else:
            break
    return tokens[start:end]


def _choice(tokens: list[Token]) -> Node | None:
    """`(C)`, or `(C) 25` with the value of the option."""
    kinds = [token.kind for token in tokens[:4]]
    if kinds[:3] == ["(", "sym", ")"]:
        letter, rest = tokens[1].text, tokens[3:]
    elif kinds[:2] in (["sym", "."], ["sym", ")"]) and tokens[0].text.isupper():
        letter, rest = tokens[0].text, tokens[2:]
    else:
        return None
    if letter not in _CHOICES or (rest and rest[0].kind in (",", "or", "and", "+", "*", "/", "^")):
        return None
    if not rest:
        return Node("choice", (), letter.upper())
    if letter.islower():
        return None
    if any(token.kind == "sym" and token.text in "ABCDE" for token in rest):
        raise Malformed  # a second option
    value = Parser(_trimmed(rest)).answer()
    if value.kind == "list" or value == symbol(letter):
        raise Malformed
    return Node("choice", (value,), letter)
