"""The encyclopedia: articles, categories and a search by title."""

from random import Random

from verdictgym.envs.web.messages import Response
from verdictgym.envs.web.sites.site import Site, Visit, paginate, redirect, route
from verdictgym.tasks.web.wiki import KINDS, Article, WikiTask

_PAGE_SIZE = 20
# Few enough that an article always fits in one observation.
_MAX_BACKLINKS = 6


def article_url(title: str) -> str:
    return "/wiki/" + title.replace(" ", "_")


class WikiSite(Site):
    """`reading` is the article that was served last, unless another page has been since."""

    kinds = tuple(KINDS)
    url = staticmethod(article_url)

    def __init__(self, task: WikiTask) -> None:
        super().__init__()
        self.name = task.name
        self.task = task
        self.reading: str | None = None

    def dispatch(self, visit: Visit) -> Response:
        self.reading = None
        return super().dispatch(visit)

    def not_found(self, visit: Visit) -> Response:
        return self.render(visit, "not_found.html", 404, layout="wiki/layout.html")

    def _home(self, visit: Visit) -> Response:
        return self.render(visit, "wiki/home.html", count=len(self.task.articles))

    def _search(self, visit: Visit) -> Response:
        query = visit.fields.get("q", "").casefold()
        found = [title for title in self.task.articles if query in title.casefold()]
        for title in found:
            if title.casefold() == query:
                return redirect(visit, article_url(title))
        return self._list(visit, "Search results", found)

    def _category(self, visit: Visit, kind: str) -> Response:
        found = [article.title for article in self.task.articles.values() if article.kind == kind]
        return self._list(visit, f"Category: {kind}", found) if found else self.not_found(visit)

    def _list(self, visit: Visit, heading: str, titles: list[str]) -> Response:
        listing = paginate(visit, sorted(titles), _PAGE_SIZE)
        return self.render(visit, "wiki/list.html", heading=heading, listing=listing)

    def _article(self, visit: Visit, slug: str) -> Response:
        article = self.task.articles.get(slug.replace("_", " "))
        if article is None:
            return self.not_found(visit)
        title = self.reading = article.title
        backlinks = sorted([a.title for a in self.task.articles.values() if title in a.links])
        sentences = _sentences(article)
        return self.render(
            visit,
            "wiki/article.html",
            article=article,
            paragraphs=[sentences[:3], sentences[3:]],
            backlinks=backlinks[:_MAX_BACKLINKS],
        )

    routes = (
        route("GET", "/", _home),
        route("GET", "/search", _search),
        route("GET", "/category/([a-z]+)", _category),
        route("GET", "/wiki/([^/]+)", _article),
    )


def _sentences(article: Article) -> list[tuple[str, str, str]]:
    """Each sentence as the text before its link, the link's title if any, and the text after."""
    rng, kind = Random(article.style), KINDS[article.kind]
    sentences = [
        (figure.sentence.format(value), "", "")
        for figure, value in zip(kind.figures, article.figures, strict=True)
    ]
    for relation, title in zip(kind.relations, article.links, strict=True):
        before, _, after = rng.choice(relation.sentences).partition("{}")
        sentences.append((before, title, after))
    rng.shuffle(sentences)
    return sentences
