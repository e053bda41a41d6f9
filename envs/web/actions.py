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
    "scroll": re.compile(r"\[(?:direction=)?(?P<direction>up|down)\]"),
    "stop": re.compile(r"(?:\[(?P<answer>.*)\])?", re.DOTALL),
}
_ENTER = re.compile(r"\] ?\[(?:press_enter_after=)?([01])\Z")
_SECOND_ACTION = re.compile(r"\][\s,;]{1,20}(?:(?:click|type|goto|scroll|stop) ?\[|go_back)")


def parse_action(move: str) -> ToolCall:
    verb = _VERB.match(move)
    assert verb
    name = verb[0].lower()
    if name not in _FORMS:
        raise InvalidMove(f"That is not an action. Use one of: {', '.join(_FORMS.values())}.")
    # Otherwise the second action would be typed into the field, or given as the answer.
    if _SECOND_ACTION.search(move):
        raise InvalidMove("Take one action a turn.")
    match = _ARGUMENTS[name].fullmatch(move[verb.end() :].strip())
    if not match:
        raise InvalidMove(f"Write that action as: {_FORMS[name]}")
    arguments: dict[str, object] = dict(match.groupdict(""))
    if "id" in arguments:
        arguments["id"] = int(match["id"])
    if name == "type":
        enter = _ENTER.search(match["text"])
        arguments["text"] = match["text"][: enter.start()] if enter else match["text"]
        arguments["enter"] = not enter or enter[1] == "1"
    return ToolCall(name, arguments)
