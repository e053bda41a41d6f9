"""Rewrites the variants of a notation to the one form that the tokenizer reads."""

import re
import unicodedata

from verdictgym.verifiers.math.units import CURRENCIES

_GROUPED = r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)"
_GROUPED_OR_BRACKET = re.compile(rf"{_GROUPED}|\\\{{|\\\}}|(?<!\\)[(\[\])]")
_EULER = r"(?<![\d.])(\d+)e([+-][1-9])(?![\d.])"
_AMBIGUOUS = re.compile(rf"\d,[1-9]\d\d(?!\d)|{_EULER}")
_NUMBER = r"-?\d*\.?\d+(?:,\d{3})*(?:\.\d+)?"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣ₀₁₂₃₄₅₆₇₈₉ₙ", "0123456789+-nx0123456789n")
_UNIT = r"\\(?:text|mathrm)\{[ ~]?(?:[mgsh]|k[mg]|cm|ft|mi|mol|min|sec|hr|L|N|J)\}(?:\^\{?\d\}?)?"
_BRACKETED_UNIT = r"\(\\(?:text|mathrm)\{([a-z/ ]{2,20})\}\)|\\text\{ ?\(([a-z/ ]{2,20})\)\}"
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
        ("np.", r"\bnp\.(?=[a-z])", ""),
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
        ("(", rf"(?<=[\d}}i]){_SPACE}(?:{_BRACKETED_UNIT})$", r"\\text{ \1\2}"),
        # Digit groups.
        (",", r"(?<=\d)(?:\{,\}|,\\! ?|\\,)(?=\d{3}(?!\d))", ""),
        ("{,}", r"(?<=\d)\{,\}(?=\d)", "."),
        # Repeating decimals.
        ("\\bar", r"\\bar(?![a-z])", r"\\overline"),
        ("\\overline", r"(?<=[\d.]) ?\\overline ?(?:\{(\d+)\}|(\d))", r"\\overline{\1\2}"),
        ("\\dot", r"\\dot ?\{?(\d)\}?(?:(\d*)\\dot ?\{?(\d)\}?)?", r"\\overline{\1\2\3}"),
        ("\\overline", r"(?<!\d)\.(?=\d{0,99}\\overline)", "0."),
        ("dots", r"\\[lc]?dots\b", "..."),
        ("...", r"(\.\d{0,9}?)(\d{1,6}?)\2{2,99} ?\.\.\.", r"\1\\overline{\2}"),
        ("...", r"(\.\d{2,99}) ?\.\.\.", r"\1"),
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
_SPACED_DIGITS = re.compile(r"(?<![\d.^_])\d{1,3}(?:\\? \d{3})+(?![\d/])")
_PRICE = re.compile(rf"(\\\$|[€£¥₹]){_SPACE}({_NUMBER})?")
# Most answers need none of the above.
_PLAIN = re.compile(
    r"(?:[-+*/=()\[\]{}0-9a-df-zA-DF-Z](?<!\*\*)(?<![a-z]{2})(?<!\dx)|\.(?=\d)|\^(?=\{?[-\d])"
    r"|\\(?:d?frac|sqrt|pi|cdot|times|infty|cup|approx|%)|\\left(?=[(\[])|\\right(?=[)\]])"
    r"|,(?=-|\d\d?(?!\d))|(?<=\d)x(?!10)|,? (?!\d{3}|x 10))++"
)


def is_ambiguous(text: str) -> bool:
    """Whether `text` has a second reading: `2,100` as a list, or `2e-1` with Euler's number."""
    return ("," in text or "e" in text) and _AMBIGUOUS.search(text) is not None


def normalized(text: str, second_reading: bool) -> str:
    if _PLAIN.fullmatch(text):
        return text
    if not text.isascii():
        text = _from_unicode(text)
    if second_reading:
        text = re.sub(_EULER, r"\1 e \2", text)
    for trigger, pattern, replacement in _REWRITES:
        if trigger in text:
            text = pattern.sub(replacement, text)
    if " " in text:
        text = _SPACED_DIGITS.sub(lambda match: "".join(filter(str.isdigit, match[0])), text)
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
