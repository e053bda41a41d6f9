"""The solution's side of the line: imports it, and does to its objects what the tests ask.

Nothing here is trusted. The solution can rewrite all of it, and gains only the power to return
other data.
"""

import builtins
import io
import json
import marshal
import operator
import os
import re
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, NoReturn

from . import program
from .frames import receive, send
from .values import Decoder, Encoder, fields_of, plain

# LeetCode imports these for a `class Solution`, and solutions written there rely on it.
_LEETCODE = "string re collections heapq bisect copy math random itertools functools operator sys"
_LEETCODE_RECURSION = 100_000
_UNCOMPILABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_INDENTED = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]")
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(builtins, name) for name in ("getattr", "setattr", "delattr", "iter", "next")},
    **{name: getattr(builtins, name) for name in ("len", "bool", "str", "repr", "int", "float")},
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "delitem", "neg", "abs")},
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "lt", "le")},
    "call": lambda function, arguments, keywords: function(*arguments, **dict(keywords)),
    "isinstance": isinstance,
    "fields": lambda value: (type(value).__name__, fields_of(value)),
    "import": lambda name: __import__(name, fromlist=["*"]),
    "enter": lambda value: value.__enter__(),
    "exit": lambda value: value.__exit__(None, None, None),
}


def compile_prompt(prompt: str) -> CodeType | None:
    """A task's prompt as a module, though it may stop where a body should begin."""
    last = prompt.rstrip().rpartition("\n")[2]
    indent = last[: len(last) - len(last.lstrip())]
    for ending in ("", f"\n{indent}    pass", "\n    pass"):
        try:
            return compile(prompt + ending, "prompt.py", "exec")
        except _UNCOMPILABLE:
            continue
    return None


def serve(inbox: int, outbox: int, source: str, prompt: str, name: str) -> NoReturn:
    _Solution(inbox, outbox, source, prompt, name).serve_until_answered()
    os._exit(0)


class _Solution:
    def __init__(self, inbox: int, outbox: int, source: str, prompt: str, name: str) -> None:
        self._inbox, self._outbox = inbox, outbox
        self._source, self._prompt, self._name = source, prompt, name
        self._namespace = program.begin("solution")
        self._own_id = os.getpid()
        self._loaded = False
        self._handles: list[Any] = []
        self._places: dict[int, int] = {}
        self._shared: list[str] = []
        self._stand_ins: dict[str, type] = {}

    def serve_until_answered(self) -> list[Any]:
        """Serve requests, until what arrives is the answer to a callback of ours."""
        while True:
            operation, *details = marshal.loads(receive(self._inbox))
            if operation == "answer":
                return list(details)
            try:
                self._load()
                reply = (
                    self._apply(*details) if operation == "apply" else self._do(operation, *details)
                )
                body = json.dumps(reply)
            except BaseException as error:
                program.show_error(error, {"main.py": self._source})
                body = json.dumps(["failed", program.describe(error)])
            if not getattr(sys.stdout, "closed", True):
                sys.stdout.flush()
            if os.getpid() != self._own_id:
                os._exit(0)
            send(self._outbox, body.encode())

    def _load(self) -> None:
        if self._loaded:
            return
        if "class Solution" in self._source or "class Solution" in self._prompt:
            sys.setrecursionlimit(_LEETCODE_RECURSION)
            for module in map(__import__, _LEETCODE.split()):
                names = () if module is sys else getattr(module, "__all__", None) or dir(module)
                wanted = [n for n in names if not n.startswith("_") and not hasattr(builtins, n)]
                self._namespace |= {module.__name__: module}
                self._namespace |= {n: getattr(module, n) for n in wanted}
            # Where a module and a function share a name, LeetCode leaves the module.
            self._namespace |= {name: sys.modules[name] for name in _LEETCODE.split()}
        for code in self._compile():
            exec(code, self._namespace)
        self._loaded = True

    def _compile(self) -> list[CodeType]:
        """The source is either whole definitions, or the body with which the prompt goes on."""
        source, prompt = self._source, self._prompt
        if not prompt:
            return [compile(source, "main.py", "exec")]
        failure: Exception | None = None
        if not _INDENTED.match(source):
            try:
                whole = compile(source, "main.py", "exec")
                if not self._name.isidentifier() or self._name in whole.co_names:
                    # A response that repeats the prompt has no need of it.
                    first = None if source.startswith(prompt.strip()) else compile_prompt(prompt)
                    return [first, whole] if first else [whole]
            except SyntaxError as error:
                failure = error
        # An answer tag loses the first line's indent, and a model may leave out all of them.
        for body in (source, "    " + source, "    " + source.replace("\n", "\n    ")):
            try:
                self._source = f"{prompt.rstrip()}\n{body}"
                return [compile(self._source, "main.py", "exec")]
            except SyntaxError as error:
                failure = failure or error
        raise failure or SyntaxError()

    def _apply(self, arguments: list[Any]) -> list[Any]:
        owner = self._namespace.get("Solution")
        if isinstance(owner, type) and hasattr(owner, self._name):
            function = getattr(owner(), self._name)
        elif self._name in self._namespace:
            function = self._namespace[self._name]
        else:
            raise NameError(f"the code does not define {self._name!r}")
        return ["value", plain(function(*arguments))]

    def _do(
        self, operation: str, message: list[Any], shared: list[str], capture: bool
    ) -> list[Any]:
        self._shared = shared
        decoder = Decoder(self._resolve, self._instance)
        arguments = decoder.value(message)
        encoder = Encoder(self._describe, shared, decoder.objects)
        stdout, printed = sys.stdout, io.StringIO()
        if capture:
            sys.stdout = printed
        try:
            if operation == "global":
                outcome, value = "value", self._global(*arguments)
            else:
                outcome, value = "value", _OPERATIONS[operation](*arguments)
        except Exception as error:
            simple = all(type(one) in (str, int, float) for one in error.args)
            outcome, value = "raised", (type(error), error.args if simple else (), str(error))
        finally:
            if capture:
                sys.stdout = stdout
        return [outcome, encoder.message(value), printed.getvalue()]

    def _global(self, name: str) -> Any:
        if name not in self._namespace:
            raise NameError(f"name {name!r} is not defined")
        return self._namespace[name]

    def _describe(self, value: Any) -> list[Any]:
        if isinstance(value, _Callback):
            return ["yours", value.number]
        if isinstance(value, type) and issubclass(value, Exception):
            return ["exception", [kind.__name__ for kind in value.__mro__[:-3]]]
        if id(value) not in self._places:
            self._places[id(value)] = len(self._handles)
            self._handles.append(value)
        return ["mine", self._places[id(value)], type(value).__name__]

    def _resolve(self, described: list[Any]) -> Any:
        owner, number = described
        if owner == "yours":
            return self._handles[number]
        callback = _Callback(self._call_back, number)
        return iter(callback, ...) if owner == "iterator" else callback

    def _instance(self, name: str) -> Any:
        kind = self._namespace.get(name)
        if not isinstance(kind, type):
            kind = self._stand_ins.setdefault(name, type(name, (), {}))
        return object.__new__(kind)

    def _call_back(self, number: int, arguments: Any, keywords: Any) -> Any:
        message = Encoder(self._describe, self._shared).message((number, arguments, keywords))
        send(self._outbox, json.dumps(["callback", message, ""]).encode())
        outcome, answer = self.serve_until_answered()
        value = Decoder(self._resolve, self._instance).value(answer)
        if outcome == "raised":
            raise getattr(builtins, value[0], Exception)(value[1])
        return value


class _Callback:
    """A function or an iterator that the tests passed in."""

    __name__ = "function"

    def __init__(self, call_back: Callable[[int, Any, Any], Any], number: int) -> None:
        self._call_back, self.number = call_back, number

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._call_back(self.number, arguments, keywords)
