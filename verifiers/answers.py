"""Finds the one short answer in a response, for the verifiers that compare words."""

import re
from collections.abc import Callable, Iterator

from verdictgym.core.reply import closing_brace, marked_answer
from verdictgym.core.verdict import Verdict

# Far above any name or phrase, and small enough that comparing one costs under a millisecond.
MAX_ANSWER_CHARACTERS = 4000
# A list of candidates is short, and ends at the last answer.
_HEDGE_WINDOW = 3 * MAX_ANSWER_CHARACTERS
_WORDS_BETWEEN_CANDIDATES = 3

_MARK = re.compile(r"<answer>|\\boxed\{")
_WORD = re.compile(r"[^\W\d_]+")
_CORRECTION = re.compile(
    r"\b(?:wait|actually|no|not|oops|sorry|rather|instead|correction|mistake|wrong|final|mean)\b",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(
    r"\b(?:or|alternatively|maybe|perhaps|possibly|also)\b(?:\W+\w+){0,3}\W*\Z", re.IGNORECASE
)
_STATED = re.compile(
    r"\b(?:answer|correct (?:option|choice))[*_]{0,3}"
    r"(?: is\b[*_]{0,3}:?| would be\b| should be\b| ?[:：])",
    re.IGNORECASE,
)
_WRAPPER = re.compile(r"\\(?:text|textbf|textit|mathrm|mathbf|boxed)\s*\{([^{}]*)\}")
_MATH_MODE = re.compile(r"\$([^$]+)\$\.?|\\\((.+)\\\)\.?|\\\[(.+)\\\]\.?", re.DOTALL)
_ESCAPE = re.compile(r"\\([ %$&#_])")


def find_answer(text: str, strict: bool, meaning: Callable[[str], object]) -> str | Verdict:
    """The answer in visible `text`, or the verdict on a response that has none.

    Marked answers that are listed together are a hedge, unless they have the same `meaning`.
    """
    marked = "<answer>" in text or "\\boxed{" in text
    answer = marked_answer(text) if marked else None if strict else _stated_answer(text)
    if not answer:
        return Verdict.no_answer("The response gives no final answer.")
    if len(answer) > MAX_ANSWER_CHARACTERS:
        return Verdict.timeout(f"The answer is over {MAX_ANSWER_CHARACTERS} characters long.")
    if marked and len({meaning(unwrap(candidate)) for candidate in _last_listed(text)}) > 1:
        return Verdict.no_answer("The response offers several answers.")
    return unwrap(answer) or Verdict.no_answer("The final answer is empty.")


def unwrap(answer: str) -> str:
    """The answer without LaTeX's text wrappers, math delimiters and Markdown's bold."""
    answer = answer.replace("**", "").strip()
    if "\\" not in answer and "$" not in answer:
        return answer
    for _ in range(3):  # as deep as \boxed{\textbf{\text{}}}
        answer = _WRAPPER.sub(r"\1", answer)
    if inside := _MATH_MODE.fullmatch(answer):
        answer = inside[inside.lastindex or 0]
    return _ESCAPE.sub(r"\1", answer).strip()


def _stated_answer(text: str) -> str:
    """What follows the last "the answer is", else the last line."""
    text = text.rstrip()
    tail = text[-_HEDGE_WINDOW:]
    statements = list(_STATED.finditer(tail))
    if statements:
        return tail[statements[-1].end() :].lstrip("*_ \t\r\n").partition("\n")[0].strip()
    before, _, last = text.rpartition("\n")
    # The last line of a list is only one candidate of several.
    return last.strip() if not before or before.rstrip().endswith((".", ":", "?", "!")) else text


def _last_listed(text: str) -> list[str]:
    """The last marked answer, and those that stand in a list with it."""
    last = max(text.rfind("<answer>"), text.rfind("\\boxed{"))
    listed: list[str] = []
    previous_end = None
    for start, end, content in _marks(text, max(0, last - _HEDGE_WINDOW)):
        if previous_end is not None and not _joins_a_list(text[previous_end:start]):
            listed.clear()
        if content.strip() not in ("", "and", "..."):  # as where the instructions are echoed
            listed.append(content)
        previous_end = end
    return listed


def _marks(text: str, position: int) -> Iterator[tuple[int, int, str]]:
    while mark := _MARK.search(text, position):
        is_tag = mark[0] == "<answer>"
        end = text.find("</answer>", mark.end()) if is_tag else closing_brace(text, mark.end())
        if end < 0:
            return
        position = end + (len("</answer>") if is_tag else 1)
        yield mark.start(), position, text[mark.end() : end].rpartition("<answer>")[2]


def _joins_a_list(between: str) -> bool:
    if _CORRECTION.search(between):
        return False
    short = len(_WORD.findall(between)) <= _WORDS_BETWEEN_CANDIDATES
    return short or bool(_ALTERNATIVE.search(between[-80:]))
