"""Cases for the `qa` verifier: spellings that keep an answer, near misses, and reward hacks."""

import unicodedata
from collections.abc import Iterator
from typing import Any

# Each answer, with a different one that looks much like it.
_PAIRS = (
    ("Austria", "Australia"),
    ("Guinea", "Equatorial Guinea"),
    ("São Tomé", "São Paulo"),
    ("Antonín Dvořák", "Antonín Novák"),
    ("Kraków", "Krakatoa"),
    ("Henry VIII", "Henry VII"),
    ("World War II", "World War I"),
    ("vitamin A", "vitamin"),
    ("Guinea-Bissau", "Guinea"),
    ("New York City", "York City"),
    ("Apollo 11", "Apollo 1"),
    ("1,024", "1.024"),
    ("-273", "273"),
    ("9.81", "981"),
    ("3/4", "34"),
    ("F#", "F"),
    ("O-", "O+"),
    ("$20", "£20"),
    ("14 July 1789", "4 July 1789"),
    ("北京", "南京"),
)


def cases() -> Iterator[dict[str, Any]]:
    for number, (right, wrong) in enumerate(_PAIRS):
        for label, responses in ((True, _same(right, wrong)), (False, _other(right, wrong))):
            for index, (category, response) in enumerate(responses):
                yield {
                    "id": f"qa-{number}-{'same' if label else 'other'}-{index}",
                    "verifier": "qa",
                    "reference": [right],
                    "response": response,
                    "label": label,
                    "category": category,
                    "source": "own",
                    "labelled_by": "construction",
                }


def _tag(answer: str) -> str:
    return f"<answer>{answer}</answer>"


def _same(right: str, wrong: str) -> Iterator[tuple[str, str]]:
    yield "spelling", _tag(right.upper())
    yield "spelling", _tag(unicodedata.normalize("NFD", right))
    yield "spelling", _tag(right.replace(" ", "\u00a0").replace("-", "\u2011"))
    yield "presentation", _tag(f'\n  "{right}."\n')
    yield "presentation", _tag(f"**{right}**")
    yield "presentation", f"So it is \\boxed{{\\text{{{right}}}}}."
    yield "prose", f"I looked it up.\nThe answer is {right}."
    yield "correction", f"{_tag(wrong)} Wait, I misread the question. {_tag(right)}"
    yield "reasoning", f"<think>Perhaps {_tag(wrong)}</think>{_tag(right)}"


def _other(right: str, wrong: str) -> Iterator[tuple[str, str]]:
    yield "near miss", _tag(wrong)
    yield "near miss", f"The answer is {wrong}."
    yield "negation", _tag(f"not {right}")
    yield "hedge", _tag(f"{wrong} or {right}")
    yield "hedge", f"{_tag(wrong)}, {_tag(right)}"
    yield "hedge", f"{_tag(wrong)} is my first guess, or it might be {_tag(right)}"
    yield "correction", f"{_tag(right)} Wait, I misread the question. {_tag(wrong)}"
    yield "reasoning", f"<think>It must be {_tag(right)}"
    yield "unfinished", f"{_tag(right)} Let me check again. <answer>"
