"""The default browser, which calls the site in process and opens no socket."""

from urllib.parse import urlencode

from verdictgym.core.errors import Fault
from verdictgym.envs.web.browsers.page import Node, Page
from verdictgym.envs.web.browsers.reading import read_page
from verdictgym.envs.web.messages import Application, Request, canonical

# Our sites redirect at most twice in a row, so more is a loop.
_MAX_REDIRECTS = 10


class TextBrowser:
    def __init__(self, site: Application) -> None:
        self.page = Page()
        self._site = site
        self._cookie = ""

    def goto(self, url: str) -> None:
        self._load("GET", url)

    def click(self, node: Node) -> None:
        if node.role == "link":
            self._load("GET", node.value)
        elif node.role == "button":
            self._submit(node)
        elif node.role == "checkbox":
            self._replace(node._replace(checked=not node.checked))
        elif node.role in ("radio", "option"):
            group = node.role, node.field, node.form
            rivals = [one for one in self.page.nodes if (one.role, one.field, one.form) == group]
            self._replace(*(one._replace(checked=one.id == node.id) for one in rivals))

    def type(self, node: Node, text: str, enter: bool) -> None:
        self._replace(node._replace(value=text))
        if enter:
            # As in any browser, Enter presses the form's first button.
            for button in self.page.nodes:
                if button.role == "button" and button.form == node.form:
                    self._submit(button)
                    break

    def _replace(self, *changed: Node) -> None:
        by_id = {node.id: node for node in changed}
        self.page = self.page._replace(nodes=tuple([by_id.get(n.id, n) for n in self.page.nodes]))

    def _submit(self, button: Node) -> None:
        if button.form is None:
            return
        form = self.page.forms[button.form]
        fields = [
            (node.field, node.value)
            for node in self.page.nodes
            if node.form == button.form
            and node.field
            and (node.role == "textbox" or node.checked or node is button)
        ]
        encoded = urlencode(form.hidden + fields)
        if form.method == "POST":
            self._load("POST", form.action, encoded)
        else:
            self._load("GET", f"{form.action.partition('?')[0]}?{encoded}")

    def _load(self, method: str, url: str, body: str = "") -> None:
        for _ in range(_MAX_REDIRECTS):
            url = canonical(url)
            response = self._site(Request(method, url, self._cookie, body))
            self._cookie = response.headers.get("Set-Cookie", self._cookie).partition(";")[0]
            if "Location" not in response.headers:
                self.page = read_page(str(response.body), url, self.page.ids.stop)
                return
            method, url, body = "GET", response.headers["Location"], ""
        raise Fault(f"The site redirects in a loop at {url}.")
