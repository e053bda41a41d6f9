"""A fictional world and its encyclopedia. Every fact is stated once, on its subject's page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import NamedTuple

from verdictgym.tasks.search.passages import Passage


class Relation(NamedTuple):
    """A fact with exactly one value: a thing of kind `target`, or a year.

    `phrase` describes the value and `ask` asks for it, given the subject; `wordings` state it.
    """

    target: str
    phrase: str
    ask: str
    wordings: tuple[str, ...]


def _year(ask: str, *wordings: str) -> Relation:
    return Relation("year", "", ask, wordings)


RELATIONS: dict[str, dict[str, Relation]] = {
    "person": {
        "year": _year(
            "In what year was {} born?", "The year of birth is {}.", "Born in the year {}."
        ),
        "birthplace": Relation(
            "city",
            "the birthplace of {}",
            "In which city was {} born?",
            ("Their birthplace is {}.", "They were born in the city of {}."),
        ),
        "employer": Relation(
            "company",
            "the employer of {}",
            "Which company employs {}?",
            ("They work for {}.", "Their employer is {}."),
        ),
        "university": Relation(
            "university",
            "the alma mater of {}",
            "From which university did {} graduate?",
            ("They graduated from {}.", "Their degree is from {}."),
        ),
        "mentor": Relation(
            "person",
            "the mentor of {}",
            "Who was the mentor of {}?",
            ("Their mentor was {}.", "They were mentored by {}."),
        ),
    },
    "company": {
        "year": _year(
            "In what year was {} founded?", "It was founded in {}.", "It has traded since {}."
        ),
        "founder": Relation(
            "person",
            "the founder of {}",
            "Who founded {}?",
            ("Its founder is {}.", "It was started by {}."),
        ),
        "headquarters": Relation(
            "city",
            "the headquarters city of {}",
            "In which city is {} headquartered?",
            ("It is headquartered in {}.", "Its head office is in {}."),
        ),
    },
    "university": {
        "year": _year("In what year was {} founded?", "It was founded in {}.", "It opened in {}."),
        "rector": Relation(
            "person",
            "the rector of {}",
            "Who is the rector of {}?",
            ("Its rector is {}.", "The office of rector is held by {}."),
        ),
        "campus": Relation(
            "city",
            "the home city of {}",
            "In which city is {}?",
            ("Its campus is in {}.", "It is located in {}."),
        ),
    },
    "novel": {
        "year": _year(
            "In what year was {} published?", "It was published in {}.", "It came out in {}."
        ),
        "author": Relation(
            "person",
            "the author of {}",
            "Who wrote {}?",
            ("It was written by {}.", "Its author is {}."),
        ),
        "publisher": Relation(
            "company",
            "the publisher of {}",
            "Which company published {}?",
            ("Its publisher is {}.", "It was brought out by {}."),
        ),
        "setting": Relation(
            "city",
            "the setting of {}",
            "In which city is {} set?",
            ("It is set in {}.", "The story takes place in {}."),
        ),
    },
    "city": {
        "year": _year("In what year was {} founded?", "It was founded in {}.", "It dates from {}."),
        "mayor": Relation(
            "person",
            "the mayor of {}",
            "Who is the mayor of {}?",
            ("Its mayor is {}.", "The office of mayor is held by {}."),
        ),
        "twin": Relation(
            "city",
            "the model city of {}",
            "On which city was {} modelled?",
            ("It was modelled on {}.", "Its model city is {}."),
        ),
    },
}

# Mentions that answer no question, so that a name on the right page is not enough.
_ASIDES = {
    "person": (
        ("city", "They often spend summers in {}."),
        ("person", "They once debated {}."),
        ("company", "They turned down an offer from {}."),
        ("university", "They gave a talk at {}."),
    ),
    "company": (
        ("company", "Its main rival is {}."),
        ("city", "It has a warehouse in {}."),
        ("person", "An early customer was {}."),
    ),
    "university": (("city", "It runs field trips to {}."), ("person", "One of its donors is {}.")),
    "novel": (("person", "It was reviewed by {}."), ("city", "A stage version ran in {}.")),
    "city": (("city", "A road leads to {}."), ("person", "A frequent visitor is {}.")),
}
_SHARES = {"person": 0.4, "city": 0.2, "company": 0.15, "university": 0.1, "novel": 0.15}
_YEARS = {"person": 1935, "city": 1500, "company": 2000, "university": 1750, "novel": 2000}
_FORMS = {
    "company": ("{} Works", "{} Holdings", "{} Industries"),
    "university": ("{} University", "{} Institute", "{} College"),
    "novel": ("The {} Affair", "The {} Letters", "The {} Winter"),
}
_FIRST = re.findall(r"\w+", "b br d dr f g gr h k kr l m n p r s sk t th tr v z")
_MIDDLE = re.findall(r"\w+", "al an ar eb el em er id il in ol om or os ul un ur yr")
_LAST = re.findall(r"\w+", "a ath ek en eth ia ik ion is o od on une us ven dor mar wick")
_SYLLABLES = len(_FIRST) * len(_MIDDLE) ** 2 * len(_LAST)
MAX_SIZE = 20_000


@dataclass(frozen=True, slots=True)
class World:
    """Names by kind, and for each name its facts and its page."""

    names: dict[str, list[str]]
    facts: dict[str, dict[str, str]]
    pages: dict[str, Passage]


def draw_world(rng: Random, size: int) -> World:
    """About `size` pages. Names share words, so that a search also finds near namesakes."""
    words = [_word(number) for number in rng.sample(range(_SYLLABLES), size + 10)]
    words = list(dict.fromkeys(words))
    names = {kind: _names(rng, kind, round(share * size), words) for kind, share in _SHARES.items()}
    facts: dict[str, dict[str, str]] = {}
    pages = {}
    random = rng.random  # several times as quick as `choice`, and a world needs a thousand draws
    for kind, members in names.items():
        relations, asides = RELATIONS[kind], _ASIDES[kind]
        for name in members:
            known, sentences = {}, []
            for key, relation in relations.items():
                if key == "year":
                    value = str(_YEARS[kind] + int(random() * (25 if _YEARS[kind] == 2000 else 60)))
                else:
                    value = _other(names[relation.target], name, random())
                known[key] = value
                sentences.append(relation.wordings[random() < 0.5].format(value))
            target, wording = asides[int(random() * len(asides))]
            sentences.append(wording.format(_other(names[target], name, random())))
            sentences.sort(key=lambda _: random())
            facts[name] = known
            pages[name] = Passage(name, name, f"{name} is a {kind}. {' '.join(sentences)}")
    return World(names, facts, pages)


def many_passages(count: int, seed: int = 0) -> Iterator[Passage]:
    """`count` passages from one world after another, for trying out a large index."""
    rng, made = Random(seed), 0
    while True:
        for page in draw_world(rng, 2000).pages.values():
            if made == count:
                return
            yield page._replace(id=str(made))
            made += 1


def read_fact(text: str, kind: str, key: str) -> str | None:
    """The value that a page states, as a reader would find it."""
    found = _pattern(kind, key).search(text)
    return found and (found[1] or found[2])


@cache
def _pattern(kind: str, key: str) -> re.Pattern[str]:
    wordings = RELATIONS[kind][key].wordings
    return re.compile("|".join(re.escape(one).replace(r"\{\}", "([^.]+)") for one in wordings))


def _word(number: int) -> str:
    number, first = divmod(number, len(_FIRST))
    number, last = divmod(number, len(_LAST))
    second, third = divmod(number, len(_MIDDLE))
    return f"{_FIRST[first]}{_MIDDLE[second]}{_MIDDLE[third]}{_LAST[last]}".capitalize()


def _names(rng: Random, kind: str, count: int, words: list[str]) -> list[str]:
    if kind == "city":
        return words[:count]
    found: dict[str, None] = {}
    families = words[-max(count // 2, 3) :]
    while len(found) < count:
        if kind == "person":
            found[
                f"{rng.choice(words[len(words) // 3 : -len(families)])} {rng.choice(families)}"
            ] = None
        else:
            found[rng.choice(_FORMS[kind]).format(rng.choice(words))] = None
    return list(found)


def _other(names: list[str], name: str, draw: float) -> str:
    index = int(draw * len(names))
    return names[index - 1] if names[index] == name else names[index]
