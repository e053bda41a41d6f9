"""Math problems from the schemas in common use: GSM8K, MATH, OlympiadBench, TheoremQA, verl."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from verdictgym.core.errors import UsageError
from verdictgym.core.reply import closing_brace
from verdictgym.core.task import Task
from verdictgym.tasks.records import Record, structured

# verl's prompts end in a reply format of their own, so the bare question comes first.
QUESTION_COLUMNS = ("question", "problem", "extra_info.question", "prompt", "query", "input")
ANSWER_COLUMNS = (
    "answer",
    "ground_truth",
    "reward_model.ground_truth",
    "reference",
    "expected_answer",
    "gt_answer",
    "gold",
    "target",
    "label",
)
COLUMNS = (*QUESTION_COLUMNS, *ANSWER_COLUMNS, "final_answer", "solution")

_BOX = re.compile(r"\\(?:boxed|fbox)\s*(?:(\{)|([^\s$]+))")
_WHOLE = re.compile(r"(-?\d+)\.0")
_PROSE = re.compile(r"(?:(?<![\\\w])[A-Za-z]{2,}[,.:]?\s+){6}")
# No final answer is this long, so such a cell is a worked solution.
_MAX_ANSWER_CHARACTERS = 1000


def math_task(record: Record, question_column: str | None, answer_column: str | None) -> Task:
    question = _question(record.need(QUESTION_COLUMNS, "question_column=NAME", question_column))
    context = record.get("context")
    if isinstance(context, str) and question_column is None and context.strip() not in question:
        question = f"{context.strip()}\n\n{question}"
    # Where there is a final answer, `answer` tends to hold the working.
    answer = None if answer_column else record.get("final_answer")
    if answer is None:
        try:
            answer = record.need(ANSWER_COLUMNS, "answer_column=NAME", answer_column)
        except UsageError:
            if answer_column or record.get("solution") is None:
                raise
            return Task(question, _from_solution(record.get("solution")))
    return Task(question, math_reference(answer))


def math_reference(value: Any) -> str:
    """The final answer in a cell, which may be a number, a list or a worked solution."""
    parsed = structured(value)
    if isinstance(parsed, list) and parsed and all(isinstance(part, str) for part in parsed):
        return ", ".join(dict.fromkeys(map(math_reference, parsed)))
    if isinstance(value, list) and value:
        parts = [math_reference(part) for part in value]
        return parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"
    if isinstance(value, float) and math.isfinite(value):
        value = format(Decimal(repr(value)), "f")
    if not isinstance(value, str | int | Decimal):
        raise UsageError(f"The answer {value!r:.40} is not text or a number. Correct it.")
    text = _marked(str(value))
    if not text:
        raise UsageError("The final answer is empty. Fill it in, or remove the row.")
    if len(text) > _MAX_ANSWER_CHARACTERS:
        raise _unmarked()
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def _from_solution(solution: Any) -> str:
    reference = math_reference(solution)
    if "\n" in reference or _PROSE.search(reference):
        raise _unmarked()
    return reference


def _unmarked() -> UsageError:
    return UsageError(
        "The solution marks no final answer. Put it in \\boxed{}, or name a column that holds it "
        "with answer_column=NAME."
    )


def _marked(text: str) -> str:
    """What a solution marks as its answer; all of the text if it marks nothing."""
    if "####" in text and "\n" not in (last := text.rpartition("####")[2].strip()):
        return _marked(last)
    boxes: dict[str, str] = {}
    position = 0
    while box := _BOX.search(text, position):
        end = closing_brace(text, box.end()) if box[1] else box.end()
        if end < 0:
            raise UsageError("The answer's \\boxed{ is not closed. Close it.")
        content, position = text[box.end() : end] if box[1] else box[2].rstrip(".,"), end
        boxes["".join(content.split())] = content
    if len(boxes) > 1:
        # Parts of one answer, or one answer twice? The last alone would reward half an answer.
        raise UsageError("The solution boxes several answers. Give the row an 'answer' column.")
    return next(iter(boxes.values()), text).strip()


def _question(value: Any) -> str:
    messages = structured(value)
    if isinstance(messages, list) and messages and all(isinstance(m, Mapping) for m in messages):
        asked = [message.get("content") for message in messages if message.get("role") == "user"]
        value = asked[-1] if asked else None
        if isinstance(value, list):
            value = "\n".join(str(p.get("text") or "") for p in value if isinstance(p, Mapping))
    if not isinstance(value, str) or not value.strip():
        raise UsageError(
            "The question is neither text nor a chat with a user message. "
            "Name the right column with question_column=NAME."
        )
    return value.strip()
