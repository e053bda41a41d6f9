"""Moves that the oracles share. Each acts only on what is in view, and scrolls to what is not."""

from collections.abc import Mapping
from urllib.parse import parse_qsl

from verdictgym.envs.web.browsers.page import Node
from verdictgym.envs.web.tab import Tab


def location(tab: Tab) -> tuple[str, dict[str, str]]:
    """The path and the query of the page that is open."""
    return split(tab.browser.page.url)


def split(url: str) -> tuple[str, dict[str, str]]:
    path, _, query = url.partition("?")
    return path, dict(parse_qsl(query))


def click(tab: Tab, node: Node) -> str:
    return scroll_to(tab, node) or f"click [{node.id}]"


def scroll_to(tab: Tab, node: Node) -> str | None:
    if node in tab.visible:
        return None
    return "scroll [up]" if tab.browser.page.nodes.index(node) < tab.top else "scroll [down]"


def follow(tab: Tab, url: str) -> str | None:
    """Click a link to `url`, if the page has one."""
    links = [node for node in tab.browser.page.nodes if node.role == "link" and node.value == url]
    in_view = [node for node in links if node in tab.visible]
    return click(tab, (in_view or links)[0]) if links else None


def visit(tab: Tab, url: str) -> str:
    """Reach an address that has been shown before: by a link, by going back, or else directly."""
    return follow(tab, url) or ("go_back" if tab.history[-2:-1] == [url] else f"goto [{url}]")


def press(tab: Tab, button: str) -> str:
    nodes = tab.browser.page.nodes
    return click(tab, next(node for node in nodes if (node.role, node.name) == ("button", button)))


def search(tab: Tab, text: str) -> str:
    box = next(
        node for node in tab.browser.page.nodes if (node.role, node.field) == ("textbox", "q")
    )
    return scroll_to(tab, box) or f"type [{box.id}] [{text}] [1]"


def fill(tab: Tab, values: Mapping[str, str], button: str) -> str:
    """Set the next field that differs from `values`, or press the button. A tick is "yes"."""
    for node in tab.browser.page.nodes:
        if node.field not in values:
            continue
        wanted = values[node.field]
        if node.role == "textbox" and node.value != wanted:
            return scroll_to(tab, node) or f"type [{node.id}] [{wanted}] [0]"
        if node.role == "checkbox" and node.checked != (wanted == "yes"):
            return click(tab, node)
        if node.role in ("option", "radio") and node.value == wanted and not node.checked:
            return click(tab, node)
    return press(tab, button)
