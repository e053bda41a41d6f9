"""Chromium on a page of the `miniwob` package, whose clock moves only when the policy acts."""

import mimetypes
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verdictgym.core.errors import Fault, InvalidMove
from verdictgym.core.loading import require_extra
from verdictgym.envs.web.browsers.page import Node, Page
from verdictgym.envs.web.browsers.process import Chromium
from verdictgym.envs.web.messages import Request, Response

if TYPE_CHECKING:
    from playwright.sync_api import Page as Tab

# The page's time that each action takes: enough for its animations and delayed menus.
_ACTION_MS = 1000
# The pages' date, in seconds since 1970: 1 January 2020.
_EPOCH = 1_577_836_800
_SECONDS_TO_LOAD = 10
# Some pages write typed text into their HTML, where a script could hand itself the reward.
_MARKUP = re.compile(r"<|&(?:#|lt|amp)", re.IGNORECASE)


@cache
def page_files() -> dict[str, Path]:
    """The package's files by address. It is not imported, since that would load Selenium."""
    spec = find_spec("miniwob") or require_extra("miniwob", "browser").__spec__
    assert spec and spec.origin
    root = Path(spec.origin).with_name("html")
    files = (path for path in root.rglob("*") if path.is_file())
    return {f"/{path.relative_to(root).as_posix()}": path for path in files}


def serve_pages(request: Request) -> Response:
    path = page_files().get(request.target.partition("?")[0])
    if path is None:
        return Response(404)
    kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return Response(200, path.read_bytes(), {"Content-Type": f"{kind}; charset=utf-8"})


class MiniWoBBrowser:
    """`raw_reward` is the page's own score, from -1 to 1, once it has ended the task."""

    page: Page
    instruction: str
    raw_reward: float | None

    def __init__(self, chromium: Chromium, host: str, task: str, seed: int) -> None:
        self._chromium = chromium
        self._url = f"/miniwob/{task}.html"

        def begin(tab: "Tab") -> None:
            tab.clock.install(time=_EPOCH - 3600)
            tab.clock.pause_at(_EPOCH)
            tab.add_init_script(path=Path(__file__).with_suffix(".js"))
            tab.goto(f"http://{host}{self._url}")
            tab.evaluate("seed => verdictgym.begin(seed)", seed)

        ready = self._do(begin)
        for _ in range(_SECONDS_TO_LOAD):
            ready = ready or self._do(lambda tab: None)
        if not ready:
            raise Fault(f"The MiniWoB page {task} did not get ready.")

    def goto(self, url: str) -> None:
        raise InvalidMove("This task is all on one page.")

    def click(self, node: Node) -> None:
        self._do(lambda tab: tab.evaluate("id => verdictgym.click(id)", node.id))

    def type(self, node: Node, text: str, enter: bool) -> None:
        if _MARKUP.search(text):
            raise InvalidMove("These pages take no < and no character references such as &lt;.")

        def keys(tab: "Tab") -> None:
            if tab.evaluate("id => verdictgym.select(id)", node.id) and not text:
                tab.keyboard.press("Backspace")
            tab.keyboard.type(text)
            if enter:
                tab.keyboard.press("Enter")

        self._do(keys)

    def _do(self, action: Callable[["Tab"], object]) -> bool:
        def job(tab: "Tab") -> Any:
            action(tab)
            # This passes on what the page's own timers throw. A dead browser fails the next call.
            with suppress(Exception):
                tab.clock.run_for(_ACTION_MS)
            return tab.evaluate("verdictgym.read()")

        state = self._chromium.run(job)
        nodes = tuple(Node(**node) for node in state["nodes"])
        self.page = Page(self._url, state["title"], nodes, (), range(1, state["nextId"]))
        self.instruction, self.raw_reward = state["instruction"], state["rawReward"]
        return bool(state["ready"])
