"""A page as a policy sees it, and the browser that shows it."""

from typing import NamedTuple, Protocol


class Form(NamedTuple):
    method: str
    action: str
    hidden: list[tuple[str, str]]


class Node(NamedTuple):
    """One line of an observation. Only a node with an `id` can be acted on.

    `value` is a text field's text, a link's address, or what a choice submits. `field` is the
    name that it is submitted under, and `form` its form's place in `Page.forms`.
    """

    depth: int
    role: str
    name: str
    id: int | None = None
    value: str = ""
    checked: bool = False
    field: str = ""
    form: int | None = None
    secret: bool = False
    disabled: bool = False

    @property
    def line(self) -> str:
        indent = "\t" * self.depth
        if self.id is None:
            return f"{indent}{self.role} {self.name!r}" if self.name else indent + self.role
        line = f"{indent}[{self.id}] {self.role} {self.name!r}"
        if self.role == "textbox" and self.value:
            line += f" value: {'•' * len(self.value) if self.secret else self.value!r}"
        elif self.role in ("checkbox", "radio"):
            line += " checked: true" if self.checked else " checked: false"
        elif self.checked:
            line += " selected: true"
        return f"{line} disabled: true" if self.disabled else line


class Page(NamedTuple):
    """`ids` are those that this loading of the page has given out.

    No id is used twice in an episode, so one from an earlier page can never hit the wrong element.
    """

    url: str = ""
    title: str = ""
    nodes: tuple[Node, ...] = ()
    forms: tuple[Form, ...] = ()
    ids: range = range(1, 1)

    def options(self, combobox: Node) -> list[Node]:
        found = []
        for node in self.nodes[self.nodes.index(combobox) + 1 :]:
            if node.role != "option":
                break
            found.append(node)
        return found


class Browser(Protocol):
    """One tab on one site. It is handed only nodes of its present page that fit the action."""

    @property
    def page(self) -> Page: ...

    def goto(self, url: str) -> None:
        """Load a canonical address on the site."""

    def click(self, node: Node) -> None: ...

    def type(self, node: Node, text: str, enter: bool) -> None:
        """Replace the text in a field."""
