"""Turns HTML into a `Page`. Both back ends use it: on a response, or on the live document."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from verdictgym.envs.web.browsers.page import Form, Node, Page

#: The elements that get an id, in document order.
CONTROLS = "a, button, input:not([type=hidden]), select, option"

_CONTAINERS = {"nav": "navigation", "form": "form", "table": "table", "fieldset": "group"}
_BLOCKS = {"h1": "heading", "h2": "heading", "h3": "heading"}
_BLOCKS |= {"p": "text", "li": "listitem", "tr": "row"}


def read_page(html: str, url: str, first_id: int) -> Page:
    document = LexborHTMLParser(html)
    # Setting up a CSS selector costs more than parsing the page.
    title = "".join(map(_text, document.tags("title")[:1]))
    reader = _Reader(first_id)
    if document.body is not None:
        reader.walk(document.body, 0, None, "")
    ids = range(first_id, reader.next_id)
    return Page(url, title, tuple(reader.nodes), tuple(reader.forms), ids)


class _Reader:
    def __init__(self, first_id: int) -> None:
        self.next_id = first_id
        self.nodes: list[Node] = []
        self.forms: list[Form] = []

    def walk(self, parent: LexborNode, depth: int, form: int | None, label: str) -> None:
        for element in parent.iter():
            tag = element.tag or ""
            if tag == "a":
                self._add(depth, "link", _text(element), element.attributes.get("href"))
            elif tag in _BLOCKS:
                self._block(element, _BLOCKS[tag], depth, form)
            elif tag in _CONTAINERS:
                self._container(element, _CONTAINERS[tag], depth, form)
            elif tag == "label":
                self.walk(element, depth, form, " ".join(element.text(deep=False).split()))
            elif tag in ("input", "button", "select"):
                self._control(element, depth, form, label)
            elif _holds_more_than_text(element):
                self.walk(element, depth, form, label)

    def _block(self, element: LexborNode, role: str, depth: int, form: int | None) -> None:
        """A run of text is one line, with the links and controls in it listed underneath."""
        start = len(self.nodes)
        if role == "row":
            cells = list(element.iter())
            text = " ".join(" | ".join([cell.text() for cell in cells]).split())
            parents = list(filter(_holds_more_than_text, cells))
        else:
            text, role = _text(element), element.attributes.get("role") or role
            parents = [element]
        self.nodes.append(Node(depth, role, text))
        for parent in parents:
            self.walk(parent, depth + 1, form, "")
        if len(self.nodes) == start + 2 and self.nodes[-1].name == text:
            self.nodes[start:] = [self.nodes[-1]._replace(depth=depth)]

    def _container(self, element: LexborNode, role: str, depth: int, form: int | None) -> None:
        attributes = element.attributes
        name = attributes.get("aria-label") or ""
        if role == "form":
            form = len(self.forms)
            method = (attributes.get("method") or "get").upper()
            self.forms.append(Form(method, attributes.get("action") or "/", []))
        elif role == "group":
            name = next((_text(child) for child in element.iter() if child.tag == "legend"), name)
        self.nodes.append(Node(depth, role, name))
        self.walk(element, depth + 1, form, "")

    def _control(self, element: LexborNode, depth: int, form: int | None, label: str) -> None:
        attributes = element.attributes
        name, kind = attributes.get("aria-label") or label, attributes.get("type")
        field, value = attributes.get("name") or "", attributes.get("value")
        if element.tag == "button":
            self._add(depth, "button", name or _text(element), value, False, field, form)
        elif element.tag == "select":
            self._add(depth, "combobox", name, "", False, field, form)
            options = [(_text(option), option.attributes) for option in element.iter()]
            chosen = max((i for i, (_, one) in enumerate(options) if "selected" in one), default=0)
            for index, (text, one) in enumerate(options):
                value = one.get("value", text)
                self._add(depth + 1, "option", text, value, index == chosen, field, form)
        elif kind in ("checkbox", "radio"):
            self._add(depth, kind, name, value or "on", "checked" in attributes, field, form)
        elif kind != "hidden":
            self._add(depth, "textbox", name, value, False, field, form, kind == "password")
        elif form is not None:
            self.forms[form].hidden.append((field, value or ""))

    def _add(
        self,
        depth: int,
        role: str,
        name: str,
        value: str | None,
        checked: bool = False,
        field: str = "",
        form: int | None = None,
        secret: bool = False,
    ) -> None:
        node = Node(depth, role, name, self.next_id, value or "", checked, field, form, secret)
        self.nodes.append(node)
        self.next_id += 1


def _holds_more_than_text(element: LexborNode) -> bool:
    child = element.first_child
    return child is not None and (child.is_element_node or child.next is not None)


def _text(element: LexborNode) -> str:
    return " ".join(element.text().split())
