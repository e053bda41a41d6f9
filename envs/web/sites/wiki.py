"""The encyclopedia: articles, categories and a search by title."""

from collections.abc import Iterable

from verdictgym.envs.web.messages import Response
from verdictgym.envs.web.sites.site import Site, Visit, paginate, redirect, route
from verdictgym.tasks.web.wiki import KINDS, Article, WikiTask

_PAGE_SIZE = 20


def article_url(title: str) -> str:
    return "/wiki/" + title.replace(" ", "_")


class WikiSite(Site):
    """`reading` is the article that was served last, unless another page has been since.

    `opened` holds every article that has been served, by whatever spelling of its address.
    """

    kinds = tuple(KINDS)

    def __init__(self, task: WikiTask) -> None:
        super().__init__()
        self.name = task.name
        self.task = task
        self.reading: str | None = None
        self.opened: set[str] = set()

    def dispatch(self, visit: Visit) -> Response:
        self.reading = None
        return super().dispatch(visit)

    def not_found(self, visit: Visit) -> Response:
        return self.render(visit, "not_found.html", 404, layout="wiki/layout.html")

    def _home(self, visit: Visit) -> Response:
        return self.render(visit, "wiki/home.html", count=len(self.task.world.all_titles))

    def _search(self, visit: Visit) -> Response:
        query = visit.fields.get("q", "").strip('"').casefold()  # the task has titles in quotes
        found = [title for title in self.task.world.all_titles if query in title.casefold()]
        for title in found:
            if title.casefold() == query:
                return redirect(visit, article_url(title))
        return self._list(visit, "Search results", found)

    def _category(self, visit: Visit, kind: str) -> Response:
        found = self.task.world.titles.get(kind)
        return self._list(visit, f"Category: {kind}", found) if found else self.not_found(visit)

    def _list(self, visit: Visit, heading: str, titles: Iterable[str]) -> Response:
        listing = paginate(visit, _links(sorted(titles)), _PAGE_SIZE)
        return self.render(visit, "wiki/list.html", heading=heading, listing=listing)

    def _article(self, visit: Visit, slug: str) -> Response:
        title = slug.replace("_", " ")
        if title not in self.task.world.all_titles:
            return self.not_found(visit)
        article, self.reading = self.task.world.article(title), title
        self.opened.add(title)
        sentences = _sentences(article)
        return self.render(
            visit,
            "wiki/article.html",
            title=title,
            kind=article.kind,
            paragraphs=[sentences[:3], sentences[3:]],
            see_also=_links(article.see_also),
        )

    routes = (
        route("GET", "/", _home),
        route("GET", "/search", _search),
        route("GET", "/category/([a-z]+)", _category),
        route("GET", "/wiki/([^/]+)", _article),
    )


def _links(titles: Iterable[str]) -> list[tuple[str, str]]:
    return [(title, article_url(title)) for title in titles]


def _sentences(article: Article) -> list[tuple[str, str, str, str]]:
    """Each sentence: the text before its link, the link's title and address, and the text after."""
    kind, style = KINDS[article.kind], article.style
    sentences = [
        (figure.sentence.format(value), "", "", "")
        for figure, value in zip(kind.figures, article.figures, strict=True)
    ]
    for relation, title in zip(kind.relations, article.links, strict=True):
        style, wording = divmod(style, len(relation.sentences))
        style, place = divmod(style, len(sentences) + 1)
        before, _, after = relation.sentences[wording].partition("{}")
        sentences.insert(place, (before, title, article_url(title), after))
    return sentences
