"""Reads an answer as an assignment or as UNSAT."""

import re
from collections.abc import Iterator
from typing import Literal

#: Each variable's value as the answer gives it, in order, repeats included.
Pairs = list[tuple[int, bool]]
Claim = Pairs | Literal["unsat"]

_VALUES = {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}
_REWRITES = [
    (r"\\(?:neg|lnot|sim|overline|bar)(?![a-z])|¬", " ~"),
    (r"\\top(?![a-z])|⊤", "true"),
    (r"\\bot(?![a-z])|⊥", "false"),
    (r"\\(?:mapsto|to|rightarrow|gets)(?![a-z])|:=|==|->|[→↦:]", "="),
    (r"\\(?:begin|end)\{[a-z*]{1,12}\}|\\(?:land|wedge|q?quad)(?![a-z])|\\[,;: !\\]", " "),
    (r"\\(?:text(?:bf|tt|rm|it)?|math(?:rm|tt|bf|sf|it)|left|right|boxed)(?![a-z])", ""),
    (r"\\?[{}]|\\[()\[\]]|[_$*\"']|```(?:text|json)?|`", ""),
    (r"[−–]", "-"),
    (r"\band\b|[,;&∧()\[\]]", " "),
    (r"\bnot\b", "~"),
    (r"\bis\b", "="),
]
_CLEANING = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES]
# Cleaning drops brackets and quotes, which would change what `not (x1 and x2)` and `x1'` say.
_NEGATED_GROUP = re.compile(
    r"(?:\bnot|\\(?:neg|lnot|sim|overline|bar)|[¬~!])\s*+(?:\\left)?[({]"
    r"(?!\s*+[a-z](?:_?[0-9]++|_\{[0-9]++\})?\s*+(?:\\right)?[)}])"
)
_OPENING_QUOTE = re.compile(r"(?<![\w}])'")
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_UNSAT = re.compile(
    r"(?:s |(?:(?:the|this) (?:formula|instance|problem)|it) = )?"
    r"(?:unsat|unsatisfiable|~ satisfiable|no (?:solution|satisfying assignment)(?: exists)?)"
)
_SAT_HEADING = re.compile(
    r"(?:(?:s )?(?:satisfiable|sat)\b[ =.]*)?(?:(?:assignment|solution|x) = )?"
)
_SIGNED = re.compile(r"[+-]?[1-9][0-9]{0,11}")
_NAME = r"[xv][1-9][0-9]{0,11}|[a-z]"
_NAMED_LITERAL = re.compile(rf" ?(?:([-~!]) ?|\+)?({_NAME})(?![0-9])")
_VARIABLE = re.compile(rf"{_NAME}|[1-9][0-9]{{0,11}}")
_BITS = re.compile(r"[01]+|[tf]+")
_CUE = re.compile(r"\b(?:answer|assignment|solution|model)\b\**(?: is\b:?|:)\**", re.IGNORECASE)
_CONCLUDING = re.compile(r"^(?:so|thus|hence|therefore)\b,?", re.IGNORECASE)


def prose_answers(text: str) -> Iterator[str]:
    """The parts of an unmarked response that may be its answer, the likeliest first."""
    text = text.strip()
    yield text
    if cues := list(_CUE.finditer(text)):
        yield text[cues[-1].end() :]
    # A bare last line may be one step of an enumeration, so it counts only as a stated conclusion.
    sentence = text.rpartition("\n")[2].rpartition(". ")[2]
    if _CONCLUDING.match(sentence) or "satisfiable" in sentence.lower():
        yield _CONCLUDING.sub("", sentence)


def read_claim(answer: str, variables: int) -> Claim | None:
    """What `answer` says about a formula of `variables` variables, or None if it is unreadable."""
    if _BITS.fullmatch(answer):
        return _in_order(answer)
    text = answer.lower().translate(_SUBSCRIPTS)
    if _NEGATED_GROUP.search(text) or ("'" in text and not _OPENING_QUOTE.search(text)):
        return None
    for pattern, replacement in _CLEANING:
        text = pattern.sub(replacement, text)
    # A model line of a solver starts with `v`, and an item of a list with a dash or a number.
    text = re.sub(r"(?m)^[ \t]*+(?:v (?= *+-?[0-9])|(?:-|[0-9]++\.) (?=[^=\n]*+=))", "", text)
    text = " ".join(text.replace("=", " = ").split()).rstrip(". ")
    if _UNSAT.fullmatch(text):
        return "unsat"
    if heading := _SAT_HEADING.match(text):
        text = text[heading.end() :]
    tokens = text.split()
    if not tokens:
        return None
    if "=" in tokens:
        return _equations(tokens)
    # `1 0` is two bits, or with one variable the literal 1 and the 0 that ends a DIMACS model.
    if tokens != ["1", "0"] or variables != 1:
        if all(token in _VALUES for token in tokens):
            return _in_order(tokens)
        joined = "".join(tokens)
        if _BITS.fullmatch(joined):
            return _in_order(joined)
    literals = tokens[:-1] if tokens[-1] == "0" else tokens
    if all(map(_SIGNED.fullmatch, literals)):
        return [(abs(int(literal)), literal[0] != "-") for literal in literals]
    return _named_literals(text)


def _in_order(values: str | list[str]) -> Pairs:
    return [(variable, _VALUES[value]) for variable, value in enumerate(values, 1)]


def _number(name: str) -> int:
    """x7 and 7 are variable 7, and so is G, as SATURN names it."""
    return ord(name) - ord("a") + 1 if name.isalpha() else int(name.lstrip("xv"))


def _equations(tokens: list[str]) -> Pairs | None:
    """`x1 = 1 x2 = x3 = false`, or `x1 x2 = 1 0` once a tuple has lost its brackets."""
    middle = len(tokens) // 2
    if tokens.count("=") == 1 and tokens[middle] == "=" and len(tokens) % 2:
        names, values = tokens[:middle], tokens[middle + 1 :]
    else:
        names, values = [], []
        following = [*tokens[1:], ""]
        for before, token, after in zip(["", *tokens], tokens, following, strict=False):
            if token == "=":
                if "=" in (before, after) or not before or not after:
                    return None
            elif after == "=":
                names.append(token)
            elif before == "=":
                values += [token] * (len(names) - len(values))
            else:
                return None
    if not all(map(_VARIABLE.fullmatch, names)) or not all(value in _VALUES for value in values):
        return None
    return [(_number(name), _VALUES[value]) for name, value in zip(names, values, strict=True)]


def _named_literals(text: str) -> Pairs | None:
    """`x1 ~x2`, or `A !B`."""
    pairs, position = [], 0
    while position < len(text):
        match = _NAMED_LITERAL.match(text, position)
        if not match or text[match.end() : match.end() + 1].isalpha():
            return None
        pairs.append((_number(match[2]), not match[1]))
        position = match.end()
    return pairs
