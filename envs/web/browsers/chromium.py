"""The real browser: Chromium follows the links, keeps the cookies and submits the forms."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from verdictgym.envs.web.browsers.page import Node, Page
from verdictgym.envs.web.browsers.process import Chromium
from verdictgym.envs.web.browsers.reading import CONTROLS, read_page
from verdictgym.envs.web.messages import canonical

if TYPE_CHECKING:
    from playwright.sync_api import Locator
    from playwright.sync_api import Page as Tab

# What was typed or chosen lives in properties, which HTML leaves out unless they are copied.
_SNAPSHOT = """() => {
  const copy = document.documentElement.cloneNode(true);
  const twins = copy.querySelectorAll("input, option");
  document.querySelectorAll("input, option").forEach((control, index) => {
    const twin = twins[index];
    if (control.tagName === "OPTION") twin.toggleAttribute("selected", control.selected);
    else {
      twin.setAttribute("value", control.value);
      twin.toggleAttribute("checked", control.checked);
    }
  });
  return [location.pathname + location.search, "<!doctype html>" + copy.outerHTML];
}"""


class ChromiumBrowser:
    def __init__(self, chromium: Chromium, host: str) -> None:
        self.page = Page()
        self._chromium = chromium
        self._host = host

    def goto(self, url: str) -> None:
        self._do(lambda tab: tab.goto(f"http://{self._host}{url}"), navigates=True)

    def click(self, node: Node) -> None:
        def click(tab: "Tab") -> None:
            element = self._find(tab, node)
            if node.role == "option":
                element.locator("..").select_option(value=node.value)
            elif node.role == "combobox":  # its menu would open outside the page, and stay open
                element.focus()
            else:
                element.click()

        self._do(click, navigates=node.role in ("link", "button"))

    def type(self, node: Node, text: str, enter: bool) -> None:
        def fill(tab: "Tab") -> None:
            element = self._find(tab, node)
            element.fill(text)
            if enter:
                element.press("Enter")

        self._do(fill, navigates=enter)

    def _find(self, tab: "Tab", node: Node) -> "Locator":
        assert node.id is not None
        return tab.locator(CONTROLS).nth(node.id - self.page.ids.start)

    def _do(self, action: Callable[["Tab"], object], *, navigates: bool) -> None:
        def job(tab: "Tab") -> list[str]:
            if navigates:
                with tab.expect_event("load"):
                    action(tab)
            else:
                action(tab)
            return list(tab.evaluate(_SNAPSHOT))

        url, html = self._chromium.run(job)
        first_id = self.page.ids.stop if navigates else self.page.ids.start
        self.page = read_page(html, canonical(url), first_id)
