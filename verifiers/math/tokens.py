"""Turns LaTeX, Markdown, Unicode and plain notation into one stream of tokens."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from verdictgym.verifiers.math import vocabulary as known
from verdictgym.verifiers.math.tree import OverBudget
from verdictgym.verifiers.math.units import CURRENCIES, MEASURES, UNIT_LETTERS

# Enough for a list of a thousand numbers.
MAX_TOKENS = 3_000


class Token(NamedTuple):
    """`kind` is `num`, `sym`, `word`, `fn`, `field`, `begin`, `end`, `other`, or a sign."""

    kind: str
    text: str
    spaced: bool = False


_TOKEN = re.compile(
    r"(\s*)(\d+\.\d*\\overline\{\d+\}|\d+(?:\.\d+)?|\.\d+|\\(?:begin|end|mathbb)\{[A-Za-z*+]+\}"
    r"|\\[A-Za-z]+|\\[\s\S]|[A-Za-z]+|[\u4e00-\u9fff]+|[\u0400-\u04ff]+"
    r"|\*\*|[<>=]=|\+/-|\.\.\.|\S)",
    re.ASCII,
)
_GROUPED = r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)"
_GROUPED_OR_BRACKET = re.compile(rf"{_GROUPED}|\\\{{|\\\}}|(?<!\\)[(\[\])]")
_EULER = r"(?<![\d.])(\d+)e([+-][1-9])(?![\d.])"
_AMBIGUOUS = re.compile(rf"\d,[1-9]\d\d(?!\d)|{_EULER}")
_NUMBER = r"-?\d*\.?\d+(?:,\d{3})*(?:\.\d+)?"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣ₀₁₂₃₄₅₆₇₈₉ₙ", "0123456789+-nx0123456789n")
_UNIT = r"\\(?:text|mathrm)\{[ ~]?(?:[mgsh]|k[mg]|cm|ft|mi|mol|min|sec|hr|L|N|J)\}(?:\^\{?\d\}?)?"
_SPACE = r"(?:\s|\\[,;: ]){0,4}"

# (what must be present, pattern, replacement), in order. Repeats are bounded to stay linear.
_REWRITES = [
    (trigger, re.compile(pattern), replacement)
    for trigger, pattern, replacement in [
        # Escapes that a JSON or Python string literal swallowed, or doubled.
        ("\f", "\f(?=rac|box)", r"\\f"),
        ("\t", "\t(?=ext|imes|heta|an|frac|riangle)", r"\\t"),
        ("\b", "\b", r"\\b"),
        ("\a", "\a", r"\\a"),
        ("\r", "\r(?=ight|angle|floor|ceil)", r"\\r"),
        ("\\\\", r"\\\\(?=frac|dfrac|sqrt|pi\b|text|left|right|infty|times|cdot|%)", r"\\"),
        ("<", r"</?(?:answer|b|i|em|strong)>", " "),
        ("<su", r"<sup>([^<]{1,80})</sup>", r"^{\1}"),
        ("<su", r"<sub>([^<]{1,80})</sub>", r"_{\1}"),
        ("**", r"(?<![\w)}])\*\*(?=\S)([^*]{1,200})\*\*(?![\w(])", r"\1"),
        (
            "\\",
            r"\\(?:left|right)\.|\\(?:[hv]space|phantom|tag|color|textcolor)\{[^{}]{0,40}\}",
            "",
        ),
        ("\\not", r"\\not ?=", r"\\ne "),
        ("!=", r" != ", r" \\ne "),
        ("mathbb", r"\\mathbb ?\{? ?([RZNQC])\b ?(?:(?<=\{.)\}|(?<=\{ . )\})?", r"\\mathbb{\1}"),
        ("mathbf", r"\\mathbf\{([RZ])\}", r"\\mathbb{\1}"),
        ("array", r"(\\begin\{array\}) ?\{[lcr| ]{0,40}\}", r"\1"),
        ("\\prime", r"\^ ?(?:\{ ?((?:\\prime ?){1,4})\}|(\\prime))", r"\1\2 "),
        (".", r"\b(?:np|math|sympy)\.(?=[a-z])", ""),
        ("log", r"(?<!\\)log(2|10)\(", r"log_{\1}("),
        (
            "mod",
            rf"\({_SPACE}(?:\\(?:text|mathrm)\{{ ?mod ?\}}|\\?b?mod){_SPACE}(\w{{1,20}})\)",
            r"\\pmod{\1}",
        ),
        ("quad", r"(?<=[\w})]) ?\\q?quad ?(?=\w(?:_\w)? ?=)", ", "),
        (
            "except",
            r"^(?:\\text\{)?[Aa]ll real numbers except ?(?:(?<=\{.{24})\})?(.{1,80})",
            r"\\mathbb{R}\\setminus\\{\1\\}",
        ),
        # Units.
        ("frac", rf"\\d?frac\{{({_UNIT})\}}\{{({_UNIT})\}}", r"\1/\2"),
        ("\\mu", rf"(?<=[\d}}]){_SPACE}\\mu ?\\(?:text|mathrm)\{{[ ~]?", r"\\text{ u"),
        ("\\Omega", r"(?<=\d) ?\\[,; ] ?\\Omega$", r"\\text{ ohm}"),
        # Digit groups.
        (",", r"(?<=\d)(?:\{,\}|,\\! ?|\\,)(?=\d{3}(?!\d))", ""),
        (" ", r"(?<![\d.^_])(\d{1,3})((?:\\? \d{3})+)(?![\d/])", lambda m: _digits(m[0])),
        ("{,}", r"(?<=\d)\{,\}(?=\d)", "."),
        # Repeating decimals.
        ("\\", r"(?<=[\d.]) ?\\(?:bar|overline) ?(?:\{(\d+)\}|(\d))", r"\\overline{\1\2}"),
        ("\\dot", r"\\dot ?\{?(\d)\}?(?:(\d*)\\dot ?\{?(\d)\}?)?", r"\\overline{\1\2\3}"),
        ("\\overline", r"(?<!\d)\.(?=\d{0,99}\\overline)", "0."),
        (".", r"(\.\d{0,9}?)(\d{1,6}?)\2{2,99} ?(?:\.\.\.|\\[lc]?dots)", r"\1\\overline{\2}"),
        (".", r"(\.\d{2,99}) ?(?:\.\.\.|\\[lc]?dots)", r"\1"),
        ("e", r"(?<=[\d.])e([+-]?\d+)", r"\\times10^{\1}"),
        ("E", r"(?<=[\d.])E([+-]?\d+)", r"\\times10^{\1}"),
        ("10", r"(?<=\d)(?: x |x(?=10\^))(?=10)", r"\\times"),
        ("^", r"\^ ?(?:\{ ?(?:\\circ|°|o) ?\}|\\circ|°)", "°"),
        ("°", rf"°{_SPACE}(?:\\(?:text|mathrm) ?\{{[ ~]?([CF])\}}|([CF])\b)", r"\\text{ deg\1\2}"),
        ("^", r"\^\{?\\(?:text|mathrm|rm) ?\{(?:st|nd|rd|th)\}\}?|\^\{(?:st|nd|rd|th)\}", "th"),
        (".", r"(?i)\b([ap])\. ?m\b\.?", r"\1m"),
        ("{", r"(?<=[\d}i])\{(square)?(inches|degrees|units|feet|cm)\}", r"\\text{ \1 \2}"),
    ]
]
_PRICE = re.compile(rf"(\\\$|[€£¥₹]){_SPACE}({_NUMBER})?")
_FUSED = re.compile(r"[a-z]?(?:(?:sin|cos|tan|ln|log)[xy]|sqrt|(?<=x)(?:sin|cos|ln))+|[kn]pi")
_FUSED_PART = re.compile(r"sin|cos|tan|ln|log|sqrt|pi|.")
_ENDS_OPERAND = frozenset({"num", "}", ")", "word", "pct", "sym"})
_PLAIN_NAMES = known.words("pi alpha beta gamma theta lambda omega phi sigma")
# As variables these products do occur (`2mg`), so they are units only after a space.
_ALWAYS_UNITS = known.words("cm mm km kg dm mph am pm th st nd rd")


def is_ambiguous(text: str) -> bool:
    """Whether `text` has a second reading: `2,100` as a list, or `2e-1` with Euler's number."""
    return _AMBIGUOUS.search(text) is not None


def tokenize(text: str, *, second_reading: bool = False, letter_units: bool = False) -> list[Token]:
    """The tokens of `text`. With `letter_units`, the m of `5 m` is a unit and not a variable."""
    pieces = _TOKEN.findall(_normalized(text, second_reading).strip())
    if len(pieces) > MAX_TOKENS:
        raise OverBudget(f"the answer has more than {MAX_TOKENS} tokens")
    tokens: list[Token] = []
    groups: list[tuple[bool, bool]] = []  # for each open brace: is it hidden, was it in text
    in_text = spaced = False
    wrapper = ""
    for space, piece in pieces:
        spaced = spaced or bool(space)
        kind = known.SIGNS.get(piece)
        if kind == "{":
            groups.append((bool(wrapper), in_text))
            if wrapper:
                in_text, wrapper = wrapper in known.TEXT_WRAPPERS, ""
                continue
        elif kind == "}" and groups:
            hidden, in_text = groups.pop()
            if hidden:
                continue
        wrapper = ""
        if kind:
            tokens.append(Token(kind, kind if kind != "accent" else piece, spaced))
        elif piece[-1].isdigit() or piece[0].isdigit():
            tokens.append(
                Token("num" if piece.isascii() and piece[0] != "\\" else "other", piece, spaced)
            )
        elif piece in known.IGNORED:
            continue
        elif piece in known.SPACES:
            spaced = True
            continue
        elif piece in known.TEXT_WRAPPERS or piece in known.LOOKS:
            wrapper = piece
            continue
        elif piece[0] == "\\":
            tokens.append(_command(piece[1:], spaced))
        elif piece.isalpha():
            tokens += _letters(piece, spaced, in_text, letter_units, tokens)
        else:
            tokens.append(Token("other", piece, spaced))
        spaced = False
    return tokens


def _normalized(text: str, second_reading: bool) -> str:
    if not text.isascii():
        text = _from_unicode(text)
    if second_reading:
        text = re.sub(_EULER, r"\1 e \2", text)
    for trigger, pattern, replacement in _REWRITES:
        if trigger in text:
            text = pattern.sub(replacement, text)
    if "\\$" in text or not text.isascii():
        text = _PRICE.sub(lambda m: rf"{m[2]}\text{{ {CURRENCIES[m[1]]}}}" if m[2] else "", text)
    if "," in text and not second_reading:
        text = _without_thousands_commas(text)
    if "\n" in text and "\\begin" not in text:
        text = re.sub(r"(?<=[\w})$])[ \r]{0,9}\n\s*(?=\$?\w{1,9} ?=)", ", ", text)
    return text


def _from_unicode(text: str) -> str:
    text = re.sub("[⁰¹²³⁴-⁹⁺⁻ⁿˣ]+", lambda m: f"^{{{m[0].translate(_RAISED)}}}", text)
    text = re.sub("[₀-₉ₙ]+", lambda m: f"_{{{m[0].translate(_RAISED)}}}", text)
    text = re.sub("[¼-¾⅐-⅞]", lambda m: _vulgar_fraction(m[0]), text)
    text = re.sub("[ℝℤℕℚℂ]", lambda m: rf"\mathbb{{{unicodedata.normalize('NFKC', m[0])}}}", text)
    text = re.sub("[①-⑳][,、，]?", lambda m: f"{unicodedata.numeric(m[0][0]):.0f}, ", text)
    text = text.replace("∛", r"\sqrt[3]").replace("∜", r"\sqrt[4]").replace("º", "°")
    text = re.sub("[\u200b-\u200d\u2060-\u2062\ufeff]", "", text)
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def _vulgar_fraction(character: str) -> str:
    top, bottom = unicodedata.normalize("NFKC", character).split("⁄")
    return rf"\frac{{{top}}}{{{bottom}}}"


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _without_thousands_commas(text: str) -> str:
    """Joins `1,000`, but not inside brackets, where `(2,100)` is a pair."""
    depth = 0

    def change(match: re.Match[str]) -> str:
        nonlocal depth
        piece = match[0]
        if not piece[0].isdigit():
            depth += 1 if piece[-1] in "([{" else -1
        elif depth <= 0 or ",0" in piece:
            return piece.replace(",", "")
        return piece

    return _GROUPED_OR_BRACKET.sub(change, text)


def _command(name: str, spaced: bool) -> Token:
    if name in known.FUNCTIONS:
        return Token("fn", known.FUNCTIONS[name], spaced)
    if name[-1:] == "}" and len(name) > 1:
        command, argument = name[:-1].split("{")
        return Token("field" if command == "mathbb" else command, argument.rstrip("*"), spaced)
    name = known.GREEK.get(name, name)
    return Token("sym" if name.lower() in known.SYMBOL_COMMANDS else "other", name, spaced)


def _letters(
    run: str, spaced: bool, in_text: bool, letter_units: bool, before: list[Token]
) -> list[Token]:
    """A run of letters as a function, a word, or a product of variables."""
    previous = before[-1].kind if before else ""
    lower = run.lower()
    if lower in known.SPELLED and (run == lower or len(run) > 2 or spaced):
        return [Token(known.SPELLED[lower], known.SPELLED[lower], spaced)]
    if len(run) == 1 and run < "\u0400":
        is_unit = run in UNIT_LETTERS and (
            (in_text and previous in _ENDS_OPERAND)
            or (letter_units and spaced and previous == "num")
        )
        return [Token("word" if is_unit else "sym", known.GREEK.get(run, run), spaced)]
    function = known.FUNCTIONS.get(run) or (len(run) > 2 and known.FUNCTIONS.get(lower))
    if function:
        return [Token("fn", function, spaced)]
    if lower in _PLAIN_NAMES:
        return [Token("sym", lower, spaced)]
    if _FUSED.fullmatch(run):
        parts = _FUSED_PART.findall(run)
        return [token for part in parts for token in _letters(part, False, False, False, [])]
    if len(run) == 2 and run.isascii() and lower not in known.SHORT_WORDS:
        in_text = in_text and previous != "=" and (previous in _ENDS_OPERAND or not run.isupper())
    if in_text or _is_word(run, spaced, previous):
        return [Token("word", run, spaced)]
    return [Token("sym", letter, spaced and not place) for place, letter in enumerate(run)]


def _is_word(run: str, spaced: bool, previous: str) -> bool:
    lower = run.lower()
    if not run.isascii() or lower in known.NUMBER_WORDS:
        return True
    if previous in _ENDS_OPERAND and (
        (spaced and lower in MEASURES and (previous != "sym" or len(run) > 2))
        or (previous != "sym" and lower in _ALWAYS_UNITS and (run == lower or spaced))
        or (spaced and previous == "word")
    ):
        return True
    if lower in known.SHORT_WORDS and (not previous or (spaced and previous not in "+-*/=")):
        return not run.isupper() or not previous
    if len(run) < 3 or run.isupper() or not any(vowel in lower for vowel in "aeiou"):
        return False
    steps = {ord(second) - ord(first) for first, second in pairwise(run)}
    if len(run) == 3:
        return run.istitle() or (min(steps) <= 0 and (not previous or spaced))
    return steps != {1}
