"""Lets a person do an episode's task in their own browser."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import parse_qsl

from verdictgym.core.outcome import Step
from verdictgym.core.tool import ToolCall
from verdictgym.envs.web.browsers.loopback import Loopback
from verdictgym.envs.web.messages import Request, Response
from verdictgym.envs.web.site_env import SiteEnv
from verdictgym.envs.web.sites.site import template

_FINISH = "/finish"


@contextmanager
def open_to_visitor(env: SiteEnv[Any]) -> Iterator[tuple[str, Future[Step]]]:
    """Serve the site under a bar with the task. Gives its address and the episode's last step."""
    site = env.site
    bar = template("task_bar.html").render(goal=env.goal, wants_answer=env.wants_answer)
    steps: list[Step] = []
    ending: Future[Step] = Future()

    def with_bar(request: Request) -> Response:
        if not steps and request[:2] == ("POST", _FINISH):
            answer = dict(parse_qsl(request.body)).get("answer", "")
            reply = ToolCall("stop", {"answer": answer}).to_reply()
            steps.append(env.step(f"</think>{reply}" if env.thinking else reply))
            ending.set_result(steps[0])
        if steps:
            text, *_, info = steps[0]
            return Response(200, template("result.html").render(text=text, won=info["success"]))
        # Browsers ask for icons and the like on their own, and that must not count as a visit.
        if request.target.startswith(("/favicon", "/apple-touch-icon", "/.well-known/")):
            return Response(404)
        response: Response = site(request)
        return response._replace(body=str(response.body).replace("<body>", f"<body>{bar}", 1))

    with closing(Loopback(with_bar)) as server:
        yield f"http://{server.address}/", ending
