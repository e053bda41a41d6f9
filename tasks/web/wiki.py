"""An encyclopedia of an invented world, and a trail of links to follow through it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

from verdictgym.tasks.web.contents import Shared, namer, pick

Goal = Literal["reach", "answer", "combine"]


class Relation(NamedTuple):
    """`phrase` names the target in a task, and `sentences` are how an article may state it."""

    target: str
    phrase: str
    sentences: tuple[str, ...]


class Figure(NamedTuple):
    values: range
    phrase: str
    sentence: str


class Kind(NamedTuple):
    title: str
    relations: tuple[Relation, ...]
    figures: tuple[Figure, ...]


def _to(target: str, phrase: str, *sentences: str) -> Relation:
    return Relation(target, phrase, sentences)


_FOUNDED = Figure(range(1400, 1990), "the founding year of {}", "It was founded in {}.")
# Each kind has two relations to one kind of target, so that a link's kind does not give it away.
KINDS = {
    "person": Kind(
        "{} {}",
        (
            _to(
                "town", "the birthplace of {}", "They were born in {}.", "They are a native of {}."
            ),
            _to(
                "town", "the town of residence of {}", "They now live in {}.", "They reside in {}."
            ),
            _to("person", "the mentor of {}", "Their mentor was {}.", "They were mentored by {}."),
            _to(
                "college", "the alma mater of {}", "They studied at {}.", "They graduated from {}."
            ),
            _to("company", "the employer of {}", "They work for {}.", "They are employed by {}."),
        ),
        (
            Figure(range(1920, 2000), "the birth year of {}", "Their year of birth is {}."),
            Figure(range(11, 480), "the number of essays by {}", "They have written {} essays."),
        ),
    ),
    "town": Kind(
        "{}",
        (
            _to("person", "the mayor of {}", "Its mayor is {}.", "{} serves as its mayor."),
            _to("person", "the architect of {}", "Its architect is {}.", "{} is its architect."),
            _to("river", "the river through {}", "The {} flows through it.", "It lies on the {}."),
            _to("town", "the twin town of {}", "Its twin town is {}.", "It chose {} as its twin."),
        ),
        (_FOUNDED, Figure(range(800, 95000), "the population of {}", "Its population is {}.")),
    ),
    "river": Kind(
        "{} River",
        (
            _to("town", "the town at the source of {}", "It rises at {}.", "Its source is at {}."),
            _to("town", "the town at the mouth of {}", "It ends at {}.", "Its mouth is at {}."),
            _to("person", "the surveyor of {}", "It was surveyed by {}.", "Its surveyor was {}."),
        ),
        (
            Figure(range(40, 2900), "the length in km of {}", "It is {} km long."),
            Figure(range(11, 390), "the number of bridges over {}", "It is crossed by {} bridges."),
        ),
    ),
    "college": Kind(
        "{} College",
        (
            _to(
                "town", "the campus town of {}", "Its campus is in {}.", "It has its campus in {}."
            ),
            _to("person", "the dean of {}", "Its dean is {}.", "{} is the present dean."),
            _to("person", "the librarian of {}", "Its librarian is {}.", "{} runs its library."),
            _to("company", "the sponsor of {}", "It is sponsored by {}.", "Its sponsor is {}."),
        ),
        (
            _FOUNDED,
            Figure(range(300, 24000), "the number of students at {}", "It has {} students."),
        ),
    ),
    "company": Kind(
        "{} Works",
        (
            _to("person", "the owner of {}", "It is owned by {}.", "It belongs to {}."),
            _to("person", "the director of {}", "Its director is {}.", "It is directed by {}."),
            _to(
                "town",
                "the headquarters town of {}",
                "It is based in {}.",
                "{} hosts its head office.",
            ),
            _to(
                "company",
                "the main supplier of {}",
                "Its main supplier is {}.",
                "It buys mainly from {}.",
            ),
        ),
        (
            _FOUNDED,
            Figure(range(20, 9000), "the number of employees of {}", "It has {} employees."),
        ),
    ),
}
_KIND_NAMES = tuple(KINDS)
# Links that lead nowhere in particular, so that the right one is one of many.
_SEE_ALSO = 4


class Article(NamedTuple):
    """`links` and `figures` go with those of its `Kind`; `style` picks its wording and order."""

    title: str
    kind: str
    links: tuple[str, ...]
    figures: tuple[int, ...]
    see_also: tuple[str, ...]
    style: int


@dataclass(frozen=True, slots=True)
class World:
    """Every title, by kind. An episode reads few articles, so each is drawn when it is opened."""

    seed: int
    titles: Mapping[str, tuple[str, ...]]
    all_titles: tuple[str, ...]

    def article(self, title: str) -> Article:
        place = self.all_titles.index(title)
        kind = _KIND_NAMES[place * len(KINDS) // len(self.all_titles)]
        rng, shape = Random(self.seed + place), KINDS[kind]
        pools = [self.titles[relation.target] for relation in shape.relations]
        links: list[str] = []
        for pool in pools + [self.all_titles] * _SEE_ALSO:
            while (target := pick(rng, pool)) == title or target in links:
                pass
            links.append(target)
        figures = tuple([pick(rng, figure.values) for figure in shape.figures])
        stated, see_also = tuple(links[: len(pools)]), tuple(sorted(links[len(pools) :]))
        return Article(title, kind, stated, figures, see_also, rng.getrandbits(30))


class Trail(NamedTuple):
    """The articles from a named one to the one that `phrase` describes."""

    titles: tuple[str, ...]
    phrase: str


@dataclass(frozen=True, slots=True)
class WikiTask(Shared):
    """`answer` is None where the task is to reach the end of the one trail."""

    name: str
    world: World
    trails: tuple[Trail, ...]
    question: str
    answer: int | None


def draw_wiki(rng: Random, *, articles: int, hops: int, goal: Goal | None) -> WikiTask:
    name = namer(rng)
    per_kind = -(-articles // len(KINDS))
    titles = {kind: _titles(shape.title, per_kind, name) for kind, shape in KINDS.items()}
    world = World(rng.getrandbits(64), titles, sum(titles.values(), ()))
    goal = goal or rng.choice(["reach", "answer", "combine"])
    site = f"{name()}pedia"
    trails = [_trail(rng, world, hops)]
    end = world.article(trails[0].titles[-1])
    if goal == "reach":
        question = (
            f"On {site}, open the article about {trails[0].phrase}, and stop while it is open."
        )
        return WikiTask(site, world, tuple(trails), question, None)
    which = 1 if goal == "combine" else rng.randrange(len(end.figures))  # years do not add up
    figure = KINDS[end.kind].figures[which]
    asked, answer = figure.phrase.format(trails[0].phrase), end.figures[which]
    if goal == "combine":
        other = end
        while other == end:
            trails[1:] = [_trail(rng, world, hops, end.kind)]
            other = world.article(trails[1].titles[-1])
        asked = f"the sum of (a) {asked} and (b) {figure.phrase.format(trails[1].phrase)}"
        answer += other.figures[which]
    question = f"Use {site} to find {asked}. Stop with the number alone as your answer."
    return WikiTask(site, world, tuple(trails), question, answer)


def _titles(form: str, count: int, name: Callable[[], str]) -> tuple[str, ...]:
    words = [[name() for _ in range(count)] for _ in range(form.count("{}"))]
    return tuple(map(form.format, *words))


def _trail(rng: Random, world: World, hops: int, end_kind: str | None = None) -> Trail:
    """A walk that visits no article twice."""
    while True:
        # The relations come first, since that is enough to see where a walk will end.
        kind = first_kind = pick(rng, _KIND_NAMES)
        relations = []
        for _ in range(hops):
            relations.append(pick(rng, KINDS[kind].relations))
            kind = relations[-1].target
        if end_kind not in (None, kind):
            continue
        titles = [pick(rng, world.titles[first_kind])]
        phrase = f'"{titles[0]}"'
        for relation in relations:
            article = world.article(titles[-1])
            titles.append(article.links[KINDS[article.kind].relations.index(relation)])
            phrase = relation.phrase.format(phrase)
        if len(set(titles)) == len(titles):
            return Trail(tuple(titles), phrase)
