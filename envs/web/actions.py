"""Browser actions: WebArena's grammar, and the same as tools. Both are read into a `ToolCall`."""

import re

from verdictgym.core.errors import InvalidMove
from verdictgym.core.tool import ToolCall, ToolSpec

_ID = {"type": "integer", "description": "The number in brackets before the element."}
TOOLS = (
    ToolSpec("click", "Click a link, button, checkbox, radio button or option.", {"id": _ID}),
    ToolSpec(
        "type",
        "Replace the text in a field.",
        {
            "id": _ID,
            "text": {"type": "string"},
            "enter": {"type": "boolean", "description": "Press Enter after.", "default": True},
        },
    ),
    ToolSpec("goto", "Open an address on this site.", {"url": {"type": "string"}}),
    ToolSpec("go_back", "Return to the previous page."),
    ToolSpec(
        "scroll",
        "Show another part of a long page.",
        {"direction": {"type": "string", "enum": ["up", "down"]}},
    ),
    ToolSpec(
        "stop",
        "Finish, with the answer if the task asks for one.",
        {"answer": {"type": "string", "default": ""}},
    ),
)

GUIDE = """Take one action a turn:
click [id]: click a link, button, checkbox, radio button or option
type [id] [text] [0|1]: replace the text in a field, then press Enter unless the last part is [0]
goto [url]: open an address on this site
go_back: return to the previous page
scroll [up|down]: show another part of a long page
stop [answer]: finish, with the answer if the task asks for one, else as stop []"""

_FORMS = {
    "click": "click [id]",
    "type": "type [id] [text] [0|1]",
    "goto": "goto [url]",
    "go_back": "go_back",
    "scroll": "scroll [up|down]",
    "stop": "stop [answer]",
}
_VERB = re.compile(r"[A-Za-z_]*")
_ARGUMENTS = {
    "click": re.compile(r"\[(?P<id>[0-9]{1,18})\]"),
    "type": re.compile(r"\[(?P<id>[0-9]{1,18})\] *\[(?P<text>.*)\]", re.DOTALL),
    "goto": re.compile(r"\[(?P<url>.*)\]"),
    "go_back": re.compile(r"(?:\[\])?"),
    "scroll": re.compile(r"\[(?:direction=)?(?P<direction>up|down)\]", re.IGNORECASE),
    "stop": re.compile(r"(?:\[(?P<answer>.*)\])?", re.DOTALL),
}
_ENTER = re.compile(r"\] *\[(?:press_enter_after=)?([01])\Z")
_SECOND_ACTION = re.compile(r"\][\s,;]{1,20}(?:(?:click|type|goto|scroll|stop) ?\[|go_back)")
_BRACKET = re.compile(r"[\[\]]")
_LANGUAGE = re.compile(r"\A[a-z]{1,20}[ \r]*\n")


def parse_action(move: str) -> ToolCall:
    move = _unfenced(move)
    verb = _VERB.match(move)
    assert verb
    name = verb[0].lower()
    if name not in _FORMS:
        raise InvalidMove(f"That is not an action. Use one of: {', '.join(_FORMS.values())}.")
    if _SECOND_ACTION.search(move):
        raise InvalidMove("Take one action a turn.")
    match = _ARGUMENTS[name].fullmatch(move[verb.end() :].strip())
    texts = match.groupdict("") if match else {}
    arguments: dict[str, object] = {}
    if "text" in texts:
        enter = _ENTER.search(texts["text"])
        texts["text"] = texts["text"][: enter.start()] if enter else texts["text"]
        arguments["enter"] = not enter or enter[1] == "1"
    if not match or any(map(_closes_early, texts.values())):
        raise InvalidMove(f"Write that action as: {_FORMS[name]}")
    if "id" in texts:
        arguments["id"] = int(texts["id"])
    if "direction" in texts:
        arguments["direction"] = texts["direction"].lower()
    return ToolCall(name, texts | arguments)


def _unfenced(move: str) -> str:
    """The move without backticks around it, or the name of a language after them."""
    if not (move.startswith("`") and move.endswith("`")):
        return move
    inside = move.strip("`")
    if not inside.startswith(tuple(_FORMS)):
        inside = _LANGUAGE.sub("", inside)
    return inside.strip()


def _closes_early(argument: str) -> bool:
    """Whether the brackets end sooner, as in `[a] [yes]`, whose rest must not be typed as text."""
    depth = 0
    for bracket in _BRACKET.finditer(argument):
        depth += 1 if bracket[0] == "[" else -1
        if depth < 0:
            return True
    return False
