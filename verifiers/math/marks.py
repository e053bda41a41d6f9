"""Finds the marked answers of a response: its boxes and answer tags."""

import re
from collections import deque
from typing import NamedTuple

from verdictgym.core.reply import closing_brace
from verdictgym.verifiers.math.tree import MAX_ANSWER_CHARS, OverBudget

# Only the last marks can matter, and a degenerate response may hold a hundred thousand.
MAX_MARKS = 40
# Marks further apart than this are not offered together.
MAX_GAP_CHARS = 120

_BOX_OPENING = re.compile(r"\\(?:boxed|fbox|framebox)(?![A-Za-z])")
_OPENING = re.compile(rf"{_BOX_OPENING.pattern}|<answer>")
_BOX = re.compile(r"\\[a-z]+(?:\s{0,9}(\{)| ([^\s$]{1,80}))")
# The rest of a box whose groups hold no groups, which is found without counting braces.
_SHALLOW = re.compile(r"(?:[^{}\\]++|\\.|\{(?:[^{}\\]++|\\.)*+\})*+\}", re.DOTALL)
_CORRECTION = re.compile(
    r"\b(?:wrong|incorrect|mistake|error|wait|actually|oops|sorry|no|not|instead|rather|correct\w*"
    r"|recheck\w*|recount\w*|revis\w+|mean)\b",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(
    r"\b(?:or|alternatively|maybe|perhaps|possibl[ye]|could|might|also|otherwise|else)\b",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"\b(?:so|thus|hence|therefore|final\w*|gives?|get|total|sum)\b", re.I)
_SENTENCE_END = re.compile(r"[.!?][\s$]")
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}")
_WORKING = re.compile(r"[\d+*^]|\\(?:approx|times|cdot|Rightarrow|implies|to)\b")
_NAME = re.compile(r"(?<![\w+\-*/^}])([A-Za-z](?:_\{?\w\}?)?(?:\(\w\))?) ?=[\s$]{0,3}$")
_RIVAL = r"(-?\d+(?:[./]\d+)?|-?\\d?frac\{\d+\}\{\d+\})"
_DELIMITERS = r"(?:[\s$,]|\\[()]){0,6}"
_OR = rf"{_DELIMITERS}(?:\\text\{{ ?or ?\}}|or(?: maybe| perhaps| possibly)?\b){_DELIMITERS}"
_RIVAL_AFTER = re.compile(rf"{_OR}{_RIVAL}{_DELIMITERS}(?:[.;?](?!\d)|</answer>|$)")
_RIVAL_BEFORE = re.compile(rf"(?:(?:\bis|either|<answer>|:|^){_DELIMITERS}){_RIVAL}{_OR}$")


class Mark(NamedTuple):
    """A box or tag and where it stands. `content` is None if it is not closed."""

    start: int
    end: int
    content: str | None


def find_marks(text: str) -> list[Mark]:
    """The last marks, in order. A tag that holds boxes is replaced by them."""
    if "<" not in text or "<answer>" not in text:  # one character is found much faster
        first = text.find("box")
        if first < 0:
            return []
        if text.find("box", first + 3) < 0 and text.startswith("\\boxed{", first - 1):
            return [_braced(text, first - 1, first + 6)]  # most responses have just this
    marks: list[Mark] = []
    openings = _OPENING if "<answer>" in text else _BOX_OPENING
    for opening in deque(openings.finditer(text), MAX_MARKS):
        start = opening.start()
        if marks and start < marks[-1].end:
            continue  # inside the box before it
        if opening[0] != "<answer>":
            if mark := _box(text, start):
                marks.append(mark)
            continue
        end = text.find("</answer>", start)
        if end < 0:
            # Prose may mention the tag; but a box in a tag that is never closed is unfinished.
            if text.find("<answer>", start + 8) < 0:
                return [*marks, Mark(start, len(text), None)]
        elif not _OPENING.search(text, start + 8, end):
            marks.append(Mark(start, end + 9, text[start + 8 : end].strip()))
    return marks


def offered_together(text: str, marks: list[Mark]) -> list[Mark]:
    """The last mark, with those before it that it does not correct or follow from."""
    first = len(marks) - 1
    while first and marks[first - 1].content:
        if not _joins(text[marks[first - 1].end : marks[first].start]):
            break
        first -= 1
    return marks[first:]


def rivals(text: str, marks: list[Mark]) -> list[str]:
    """Unmarked numbers that are offered beside the marks, as in `\\boxed{5} or 6`."""
    start, end = marks[0].start, marks[-1].end
    if " or" not in text[start - 24 if start > 24 else 0 : end + 16]:
        return []
    found = _RIVAL_BEFORE.search(text, max(start - 60, 0), start), _RIVAL_AFTER.match(text, end)
    return [match[1] for match in found if match]


def uncorrected(text: str, marks: list[Mark]) -> list[Mark]:
    """The marks since the last correction: the parts of an answer, if it has several."""
    first = len(marks) - 1
    while first and marks[first - 1].content:
        start, end = marks[first - 1].end, marks[first].start
        if _CORRECTION.search(text, start, min(end, start + MAX_GAP_CHARS)):
            break
        first -= 1
    return marks[first:]


def with_name(text: str, mark: Mark) -> str:
    """The content of `mark`, with the `x =` that stands before it."""
    name = _NAME.search(text, max(mark.start - 16, 0), mark.start)
    content = mark.content or ""
    return f"{name[1]}={content}" if name and "=" not in content else content


def _box(text: str, start: int) -> Mark | None:
    box = _BOX.match(text, start)
    if box is None:
        return Mark(start, start + 1, None) if not text[start + 6 : start + 99].strip() else None
    if not box[1]:  # `\boxed 5`
        return Mark(start, box.end(), box[2].rstrip(".,")) if not box[2][:2].isalpha() else None
    return _braced(text, start, box.end())


def _braced(text: str, start: int, begin: int) -> Mark:
    end = text.find("}", begin, begin + MAX_ANSWER_CHARS)
    if end < 0 or "{" in text[begin:end] or text[end - 1] == "\\":
        shallow = _SHALLOW.match(text, begin, begin + MAX_ANSWER_CHARS + 1)
        end = (
            shallow.end() - 1
            if shallow
            else begin + closing_brace(text[begin : begin + MAX_ANSWER_CHARS + 1], 0)
        )
    if end >= begin:
        return Mark(start, end + 1, text[begin:end].strip())
    if len(text) - begin > MAX_ANSWER_CHARS and not _OPENING.search(text, begin):
        raise OverBudget(f"the answer is longer than {MAX_ANSWER_CHARS} characters")
    return Mark(start, begin, None)


def _joins(gap: str) -> bool:
    if len(gap) > MAX_GAP_CHARS:
        return gap.isspace()
    gap = gap.replace("<answer>", " ").replace("</answer>", " ")
    if _CORRECTION.search(gap):
        return False
    if _ALTERNATIVE.search(gap):
        return True
    said = {word.lower() for word in _WORD.findall(gap)}
    if "and" in said:
        return not _SENTENCE_END.search(gap) and not _CONCLUSION.search(gap)
    if said:
        return False
    return not _WORKING.search(re.sub(r"\(?\d[.)]|_\{?\d\}?|\*\*", "", gap))
