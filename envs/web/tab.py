"""What is the same over every browser: checking actions, history, scrolling and the observation."""

import re
from urllib.parse import urljoin

from verdictgym.core.errors import InvalidMove
from verdictgym.core.tool import ToolCall
from verdictgym.envs.web.browsers.page import Browser, Node
from verdictgym.envs.web.messages import canonical

# About 700 tokens. Most pages fit; lists of results take a scroll.
WINDOW_LINES = 60
# No field of ours needs more, and typed text comes back in each later observation of its page.
MAX_TYPED = 200
# Room for a few typed values in a query, and within what any HTTP server takes once escaped.
MAX_ADDRESS = 2000

_BREAKS = re.compile(r"\r\n|[\t\n\r]")
_UNTYPABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class Tab:
    """A browser as a policy uses it. An action that raises `InvalidMove` has changed nothing."""

    def __init__(self, browser: Browser, host: str) -> None:
        self.browser = browser
        self.host = host
        self.top = 0
        self.history = [browser.page.url]
        #: Every address that was shown, which is all the memory that the oracles need.
        self.seen = {browser.page.url}

    @property
    def visible(self) -> tuple[Node, ...]:
        return self.browser.page.nodes[self.top : self.top + WINDOW_LINES]

    def view(self) -> str:
        page = self.browser.page
        lines = [f"URL: http://{self.host}{page.url}", f"Title: {page.title}"]
        if self.top:
            lines.append(f"({self.top} more lines above: scroll [up])")
        lines += [node.line for node in self.visible]
        if (below := len(page.nodes) - self.top - WINDOW_LINES) > 0:
            lines.append(f"({below} more lines below: scroll [down])")
        return "\n".join(lines)

    def do(self, action: ToolCall) -> None:
        arguments, before = action.arguments, self.browser.page.ids.start
        if action.name == "click":
            self.browser.click(self._node(arguments["id"]))
        elif action.name == "type":
            self._type(self._node(arguments["id"]), arguments["text"], arguments["enter"])
        elif action.name == "goto":
            self.browser.goto(self._address(arguments["url"]))
        elif action.name == "go_back":
            if len(self.history) < 2:
                raise InvalidMove("There is no earlier page to go back to.")
            self.browser.goto(self.history[-2])
            del self.history[-2:]
        else:
            self._scroll(arguments["direction"])
        page = self.browser.page
        if page.ids.start != before or self.top >= len(page.nodes):
            self.top = 0
        if self.history[-1:] != [page.url]:
            self.history.append(page.url)
            self.seen.add(page.url)

    def _node(self, id: int) -> Node:
        page = self.browser.page
        for node in page.nodes:
            if node.id == id:
                if node.disabled:
                    raise InvalidMove(f"Element [{id}] is disabled.")
                return node
        if 0 < id < page.ids.stop:
            raise InvalidMove(f"Element [{id}] is no longer there. Use an id from the page below.")
        raise InvalidMove("No element has that id. Use an id from the page below.")

    def _type(self, node: Node, text: str, enter: bool) -> None:
        if node.role == "combobox":
            options = self.browser.page.options(node)
            named = [option for option in options if option.name == text.strip()]
            if not named:
                raise InvalidMove(f"[{node.id}] has no such option. Click one listed under it.")
            self.browser.click(named[0])
            return
        if node.role != "textbox":
            raise InvalidMove(f"[{node.id}] is not a text field. Try click [{node.id}].")
        if len(text) > MAX_TYPED:
            raise InvalidMove(f"A field takes at most {MAX_TYPED} characters.")
        text = _BREAKS.sub(" ", text)
        if _UNTYPABLE.search(text):
            raise InvalidMove("That text has control characters, which cannot be typed.")
        self.browser.type(node, text, enter)

    def _address(self, url: str) -> str:
        url = url.strip()
        if not url or len(url) > MAX_ADDRESS or _UNTYPABLE.search(url):
            raise InvalidMove(f"Give an address of 1 to {MAX_ADDRESS} printable characters.")
        on_site = re.match(rf"(?:(?:http:)?//)?{re.escape(self.host)}(?=[/?#]|\Z)", url, re.I)
        if on_site:
            return canonical(url[on_site.end() :])
        # Like an address bar, this reads example.org/x as another host and not as a relative path.
        if _SCHEME.match(url.replace("\\", "/")) or re.match(r"[\w@-]+\.\w", url):
            raise InvalidMove(f"That address is off the site. Only http://{self.host}/ is open.")
        if url[0] != "/":
            try:
                url = urljoin(self.browser.page.url, url)
            except ValueError:
                raise InvalidMove("That is not an address.") from None
        return canonical(url)

    def _scroll(self, direction: str) -> None:
        if direction not in ("up", "down"):
            raise InvalidMove("Scroll up or down.")
        top = self.top + (WINDOW_LINES if direction == "down" else -WINDOW_LINES)
        if not 0 <= top < len(self.browser.page.nodes):
            raise InvalidMove(f"The page goes no further {direction}.")
        self.top = top
