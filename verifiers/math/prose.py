"""Finds the answer in a response that has no box or tag."""

import re

from verdictgym.verifiers.math.vocabulary import NUMBER_WORDS

# How much of a line or a last sentence is read.
MAX_SENTENCE_CHARS = 600
# How many mentions of the word "answer" are tried, from the end.
MAX_MENTIONS = 8

_AFTER_ANSWER = re.compile(
    r"(?:nswer|NSWER)s?(?:\*\*)?(?:(?: to [\w ]{1,40}?)? (?:is|are|would be|will be|should be)\b"
    r"(?:\*\*)?:?| ?[:=：]|(?:(?<=inal [Aa]nswer)|(?<=inal [Aa]nswer\*\*))(?= ?[-\d$\\])|(?=\n))"
    r"(?:\*\*(?=[\s:]))?:?\s{0,9}"
)
_CHINESE_MARKER = re.compile("答案[是为:：]{1,2}")
_ONLY_NUMBER = re.compile(r"-?[0-9.]{1,40}")
_HEADING = re.compile(r"[A-Za-z*]{3,}|\d+[.)] +[A-Za-z*]")
_SENTENCE_END = re.compile(r"(?<![ap]\.m)[.?](?:\$|\\\]|\*\*)?\s+(?=[A-Z(]|$)|\n|。")
_LAST_SENTENCE_START = re.compile(r"(?s:.*)(?:[.?!](?:\$|\\\])?\s+(?=[A-Z])|\n(?=[A-Z][a-z ]))")
_ASIDE = re.compile(
    r",? (?:which|because|since|as (?:the|it|we|this))\b|, (?:as|so|but)\b| \((?=[a-z]{3,} )"
)
_MORE_VALUES = re.compile(r"\bor\b|maybe|which (?:is|equals|gives|simplifies to) [-$\\\d]")
_RIVAL = re.compile(r"\s*(?:Or|Maybe|Perhaps|Possibly)\b[a-z ,']{0,24}\$?(-?\d[\d./]*)\$?[.?]?$")
_DISPLAY = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]", re.DOTALL)
_NAMES = "sqrt|pi|sin|cos|tan|log|ln"
_OPERAND = (
    r"(?:\\[A-Za-z]+|[^\sA-Za-z$:]|:(?=\d)"
    rf"|(?<![A-Za-z'’])(?:{_NAMES}|[A-Za-z])(?![A-Za-z'’]))"
)
# Words are passed over; then come delimited formulas, and in the last group bare ones.
_FORMULA = re.compile(
    rf"(?:[ ,]*+(?!(?:{_NAMES})(?![a-z]))[A-Za-z][A-Za-z'’]++,?)++"
    r"|\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|\\begin\{(?:align|equation)\*?\}(.+?)\\end\{\w+\*?\}"
    r"|(?<!\\)\$((?:[^$\\ ]++|\\text\{[^}]*\}|\\.| (?![a-z]{3,} |or |to ))++)\$(?!\d)"
    rf"|((?:\$(?=[\d.])|{_OPERAND})(?: ?(?:\$(?=[\d.])|{_OPERAND}))*)",
    re.DOTALL,
)
_HAS_VALUE = re.compile(r"\d|\\pi|π|\\infty|∞")
_ASSERTS = re.compile(
    r"(?:\b(?:is|are|was|were|be|equals?|equal to|get|gives?|obtain|total of|to)|:)"
    r"(?: (?:approximately|about|exactly|only|just|then|therefore|thus|simply))?[\s:*]*$"
)
_DENIES = re.compile(
    r"(?:\b(?:not|never|cannot|than|least|most|between|unless|if|whether|negative|minus"
    r"|plus|twice|times|(?:divided|multiplied) by"
    r"|(?:half|third|root|square|multiple|factor|divisor|power|out) of)|n['’]t)"
    r"(?: (?:be|equal|to|exactly|have|get))*[\s*]*$"
)
_JOINS = re.compile(r"(?: ?[a-z]+)??[\s,]*(?:and|or(?: maybe| perhaps| possibly)?|,)\s*")
_TRAILER = re.compile(
    r" (?:or (?:more|less|fewer)|(?:thousand|million|billion|dozen|percent|squared|cubed|factorial)"
    r"|is (?:wrong|incorrect|not)|(?:square |cubic )?(?:[cmk]m|kg|meters?|feet|inches|miles?|hours?"
    r"|minutes?|seconds?|cents?|dollars?|degrees?)(?! per))\b"
)
_SPELLED = re.compile(
    rf"\b(?:is|are|has|have) ((?:{'|'.join(NUMBER_WORDS)})(?:-[a-z]+)?)\b"
    r"(?! (?:of|hundred|thousand|half|third))"
)


def stated_answer(text: str) -> str | None:
    """The rest of the sentence after the last `####`, `A:`, "Final answer" or "answer is"."""
    begin = -1
    if (hashes := text.rfind("####")) >= 0:
        rest = text[hashes + 4 : hashes + MAX_SENTENCE_CHARS].strip()
        if "\n" not in rest or not _HEADING.match(rest):
            begin = hashes + 4
    if (letter := text.rfind("A:")) > begin and (letter == 0 or text[letter - 1] == "\n"):
        begin = letter + 2
    if not text.isascii() and (marker := _CHINESE_MARKER.match(text, max(text.rfind("答案"), 0))):
        begin = max(begin, marker.end())
    end = len(text)
    for _ in range(MAX_MENTIONS):
        end = max(text.rfind("nswer", begin + 1, end), text.rfind("NSWER", begin + 1, end))
        if end < 0:
            break
        if marker := _AFTER_ANSWER.match(text, end):
            begin = marker.end()
            break
    if begin < 0:
        return None
    rest = text[begin : begin + MAX_SENTENCE_CHARS].strip()
    if _ONLY_NUMBER.fullmatch(rest):
        return rest.rstrip(".")
    if rest[:2] in ("$$", "\\[") and (display := _DISPLAY.match(rest)):
        return (display[1] or display[2]).strip()
    if stop := _SENTENCE_END.search(rest):
        if rival := _RIVAL.match(rest, stop.end()):
            return f"{rest[: stop.start()]} or {rival[1]}"
        rest = rest[: stop.start()] + "$" * ("$" in stop[0])
    elif len(text) - begin > MAX_SENTENCE_CHARS:  # a long number is not cut short
        rest = text[begin:].partition("\n")[0]
    aside = _ASIDE.search(rest) if " " in rest else None
    if aside and (aside[0].endswith(("because", "since")) or not _MORE_VALUES.search(rest)):
        rest = rest[: aside.start()]
    return rest.strip()


def last_sentence(text: str) -> str:
    tail = text.rstrip()[-MAX_SENTENCE_CHARS:]
    start = _LAST_SENTENCE_START.match(tail)
    if start is None and len(text.rstrip()) > len(tail):
        return tail.partition("\n")[2]  # its first formula may have been cut in two
    return tail[start.end() :] if start else tail


def asserted(sentence: str) -> str | None:
    """The whole formula that a sentence asserts, or the list of them that it offers."""
    if len(sentence) > MAX_SENTENCE_CHARS or sentence.endswith("?"):
        return None
    found: list[tuple[int, int, str]] = []
    for match in _FORMULA.finditer(sentence):
        if not match.lastindex:
            continue
        formula = match[match.lastindex].strip(" \n.,:;*")
        if formula and (match.lastindex != _FORMULA.groups or _HAS_VALUE.search(formula)):
            found.append((match.start(), match.end(), formula))
    if not found:
        spelled = _SPELLED.search(sentence)
        return spelled[1] if spelled and "not" not in sentence else None
    chosen = len(found) - 1
    for place in range(chosen, -1, -1):
        start, _, formula = found[place]
        if "=" in formula or _ASSERTS.search(sentence, max(start - 32, 0), start):
            chosen = place
            break
    else:
        while chosen and not _HAS_VALUE.search(found[chosen][2]):
            chosen -= 1
    first = last = chosen
    while first and _JOINS.fullmatch(sentence, found[first - 1][1], found[first][0]):
        first -= 1
    while last + 1 < len(found) and _JOINS.fullmatch(sentence, found[last][1], found[last + 1][0]):
        last += 1
    if _DENIES.search(sentence, max(found[first][0] - 32, 0), found[first][0]):
        return None
    trailer = _TRAILER.match(sentence, found[last][1])
    joint = " or " if " or " in sentence[found[first][1] : found[last][0]] else ", "
    return joint.join(part[2] for part in found[first : last + 1]) + (trailer[0] if trailer else "")
