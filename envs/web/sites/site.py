"""What every site has: routes, sessions, templates and redirects."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl, unquote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from verdictgym.envs.web.messages import Request, Response, link

_SESSION_COOKIE = re.compile(r"(?:^|; *)session=([0-9]{1,9})(?:;|$)")
# The sites have no scripts and load nothing, so a browser may as well be told.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'"

_T = TypeVar("_T")
Route = tuple[str, re.Pattern[str], Callable[..., Response]]


@dataclass(slots=True)
class Session:
    user: str | None = None
    notice: str = ""


class Visit(NamedTuple):
    """A request, read. `fields` come from the form if it was posted, else from the query."""

    method: str
    path: str
    fields: dict[str, str]
    session: Session


@dataclass(frozen=True, slots=True)
class Listing(Generic[_T]):
    """One page of a long list, with the addresses of the pages beside it."""

    rows: Sequence[_T]
    total: int
    number: int
    pages: int
    previous: str | None
    next: str | None


class Site:
    """A web application. A subclass lists its `routes` and keeps its state in attributes."""

    routes: ClassVar[Sequence[Route]]
    name: str

    def __init__(self) -> None:
        self._sessions: list[Session] = []

    def __call__(self, request: Request) -> Response:
        headers = {"Content-Security-Policy": _POLICY}
        cookie = _SESSION_COOKIE.search(request.cookie)
        number = int(cookie[1]) if cookie else len(self._sessions)
        if number >= len(self._sessions):
            number = len(self._sessions)
            self._sessions.append(Session())
            headers["Set-Cookie"] = f"session={number}; Path=/; HttpOnly; SameSite=Lax"
        path, _, query = request.target.partition("?")
        pairs = parse_qsl(request.body if request.method == "POST" else query)
        fields = {name: " ".join(value.split()) for name, value in pairs}
        response = self.dispatch(
            Visit(request.method, unquote(path), fields, self._sessions[number])
        )
        return Response(response.status, response.body, {**headers, **response.headers})

    def dispatch(self, visit: Visit) -> Response:
        for method, pattern, handler in self.routes:
            if method == visit.method and (match := pattern.fullmatch(visit.path)):
                return handler(self, visit, *match.groups())
        return self.not_found(visit)

    def not_found(self, visit: Visit) -> Response:
        raise NotImplementedError

    def render(self, visit: Visit, page: str, status: int = 200, /, **values: Any) -> Response:
        notice, visit.session.notice = visit.session.notice, ""
        return Response(
            status, template(page).render(values, site=self, visit=visit, notice=notice)
        )


def route(method: str, pattern: str, handler: Callable[..., Response]) -> Route:
    return method, re.compile(pattern), handler


def redirect(visit: Visit, url: str, notice: str = "") -> Response:
    visit.session.notice = notice
    return Response(303, "", {"Location": url})


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None


def paginate(visit: Visit, rows: Sequence[_T], size: int) -> Listing[_T]:
    pages = max(1, -(-len(rows) // size))
    number = min(whole_number(visit.fields.get("page")) or 1, pages)
    before, after = (
        link(visit.path, **{**visit.fields, "page": other}) if 1 <= other <= pages else None
        for other in (number - 1, number + 1)
    )
    shown = rows[(number - 1) * size : number * size]
    return Listing(shown, len(rows), number, pages, before, after)


@cache
def template(name: str) -> Template:
    return _templates().get_template(name)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        cache_size=-1,
    )
    templates.globals.clear()  # none is used, and each would be copied for every page
    return templates
