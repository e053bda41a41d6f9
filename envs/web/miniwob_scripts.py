"""Scripted solutions of the plainer MiniWoB tasks, from the instruction and the page alone."""

import re
from collections.abc import Callable, Sequence

from verdictgym.envs.web.browsers.page import Node

Script = Callable[[str, Sequence[Node]], str]


def _quoted(instruction: str) -> list[str]:
    return re.findall(r'"([^"]*)"', instruction)


def _with_role(nodes: Sequence[Node], *roles: str) -> list[Node]:
    return [node for node in nodes if node.role in roles]


def _click_named(name: str, nodes: Sequence[Node]) -> str:
    """A page's plain text may hold the name too, so what is more than text comes first."""
    named = [node for node in nodes if node.name == name]
    return f"click [{min(named, key=lambda node: node.role == 'text').id}]"


def _submit(nodes: Sequence[Node]) -> str:
    return f"click [{_with_role(nodes, 'button')[-1].id}]"


def _click_quoted(instruction: str, nodes: Sequence[Node]) -> str:
    return _click_named(_quoted(instruction)[0], nodes)


def _close_dialog(instruction: str, nodes: Sequence[Node]) -> str:
    return _click_named("Close", nodes)


def _click_tab(instruction: str, nodes: Sequence[Node]) -> str:
    return _click_named(instruction.removeprefix("Click on ").removesuffix("."), nodes)


def _focus(instruction: str, nodes: Sequence[Node]) -> str:
    place = re.search("[1-3]", instruction)
    return f"click [{_with_role(nodes, 'textbox')[int(place[0]) - 1 if place else 0].id}]"


def _choose(instruction: str, nodes: Sequence[Node]) -> str:
    named = re.fullmatch("Select (.*?)(?: from the .*)? and click Submit.", instruction)
    assert named
    choices = _with_role(nodes, "checkbox", "radio", "option")
    names = named[1].split(", ") if choices[0].role == "checkbox" else [named[1]]
    for node in choices:
        if node.checked != (node.name in names) and (node.role == "checkbox" or not node.checked):
            return f"click [{node.id}]"
    return _submit(nodes)


def _enter(instruction: str, nodes: Sequence[Node]) -> str:
    """Type what is quoted; a text that is given once goes into every field."""
    texts = _quoted(instruction)
    for index, node in enumerate(_with_role(nodes, "textbox")):
        if node.value != (text := texts[min(index, len(texts) - 1)]):
            return f"type [{node.id}] [{text}] [0]"
    return _submit(nodes)


SCRIPTS: dict[str, Script] = {
    "choose-list": _choose,
    "click-button": _click_quoted,
    "click-checkboxes": _choose,
    "click-checkboxes-large": _choose,
    "click-dialog": _close_dialog,
    "click-option": _choose,
    "click-tab": _click_tab,
    "enter-password": _enter,
    "enter-text": _enter,
    "enter-text-dynamic": _enter,
    "focus-text-2": _focus,
    "login-user": _enter,
}
