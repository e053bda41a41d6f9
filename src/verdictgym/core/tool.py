"""Tools: how they describe themselves, how they are called, and how they are found by name."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from verdictgym.core.errors import InvalidMove, UsageError, unknown
from verdictgym.core.loading import load_entry_point
from verdictgym.core.options import check_options

# Named by entry point because the tools sit above the core, and load only when asked for.
_BUILT_IN = {
    "python": "verdictgym.tools.python:PythonTool",
    "sql": "verdictgym.tools.sql:SqlTool",
    "search": "verdictgym.tools.search:SearchTool",
}
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
# Text that the reply parser would take for the end of a call, or for reasoning.
_MARKUP = re.compile(r"```|</search>|</?think>")
_TAG_START = re.compile(r"<(?=/?(?:think|tool_call)>)")

# The one argument that each tool's usual form (a fenced block, a search tag) carries.
USUAL_ARGUMENT = {"python": "code", "sql": "query", "search": "query"}


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def to_reply(self) -> str:
        """This call as a policy would write it."""
        if list(self.arguments) == [USUAL_ARGUMENT.get(self.name)]:
            text = self.arguments[USUAL_ARGUMENT[self.name]]
            if isinstance(text, str) and not _MARKUP.search(text):
                if self.name == "search":
                    return f"<search>{text}</search>"
                return f"```{self.name}\n{text}\n```"
        call = json.dumps({"name": self.name, "arguments": dict(self.arguments)})
        return "<tool_call>" + _TAG_START.sub(r"\\u003c", call) + "</tool_call>"


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool as a model is told of it.

    `parameters` maps each argument to its JSON schema; those with no `default` are required.
    """

    name: str
    description: str
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def schema(self) -> dict[str, Any]:
        """The function schema that chat templates and OpenAI-compatible endpoints take."""
        parameters = {
            "type": "object",
            "properties": {name: dict(schema) for name, schema in self.parameters.items()},
            "required": [name for name, one in self.parameters.items() if "default" not in one],
        }
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def bind(self, arguments: Mapping[str, Any]) -> ToolCall:
        """A call with every argument present and of its type; otherwise `InvalidMove`."""
        if any(name not in self.parameters for name in arguments):
            raise InvalidMove(f"{self.name} takes only: {', '.join(self.parameters) or 'nothing'}.")
        bound = {}
        for name, schema in self.parameters.items():
            if name not in arguments:
                if "default" not in schema:
                    raise InvalidMove(f"{self.name} needs the argument {name!r}.")
            elif "type" in schema and type(arguments[name]) not in _JSON_TYPES[schema["type"]]:
                raise InvalidMove(f"{name!r} of {self.name} must be of type {schema['type']}.")
            bound[name] = arguments.get(name, schema.get("default"))
        return ToolCall(self.name, bound)


class Tool(Protocol):
    """Something that a policy can call in any environment.

    A tool is copied and pickled with its environment, so one whose state lives in another process
    keeps its calls and replays them.
    """

    @property
    def spec(self) -> ToolSpec: ...

    @property
    def instructions(self) -> str:
        """What the first observation says about the tool."""

    def call(self, arguments: Mapping[str, Any]) -> str:
        """The observation. Raises `InvalidMove` for a bad call; anything else raised is a fault."""

    def reset(self) -> None:
        """Forget the episode so far."""

    def close(self) -> None:
        """Release processes and files. The tool may be reset and used again."""


ToolOption = str | Mapping[str, Any] | Tool


def make_tools(wanted: ToolOption | Sequence[ToolOption]) -> dict[str, Tool]:
    """Tools by name, from names, `{"name": ..., **options}` mappings or tool objects."""
    if isinstance(wanted, str):
        wanted = [name.strip() for name in wanted.split(",") if name.strip()]
    tools: dict[str, Tool] = {}
    for tool in map(_make_tool, wanted if isinstance(wanted, Sequence) else [wanted]):
        if tool.spec.name in tools:
            raise UsageError(f"The tool {tool.spec.name!r} is listed twice. Keep one.")
        tools[tool.spec.name] = tool
    return tools


def _make_tool(wanted: ToolOption) -> Tool:
    if not isinstance(wanted, str | Mapping):
        if not isinstance(getattr(wanted, "spec", None), ToolSpec):
            raise UsageError(f"{wanted!r:.80} is not a tool. Give a name such as 'python'.")
        return wanted
    options = {"name": wanted} if isinstance(wanted, str) else dict(wanted)
    name = options.pop("name", None)
    if not isinstance(name, str) or name not in _BUILT_IN:
        raise unknown("tool", name, _BUILT_IN)
    build = load_entry_point(_BUILT_IN[name])
    check_options(build, options, f"the {name} tool")
    tool: Tool = build(**options)
    return tool
