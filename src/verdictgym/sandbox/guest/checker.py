"""Runs assert-style tests against a solution that lives in another process.

The solution is loaded when the tests first use it. Whatever goes wrong before that is the fault of
the tests, and nothing that the solution does can be mistaken for it.
"""

import ast
import builtins
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any

from . import program
from .remote import Broken, Line
from .solution import compile_prompt

_FILE = "tests.py"
_DOTTED = re.compile(r"(?<![\w.])(\w+)\.\w")
_ALIASES = {"np": "numpy", "numpy": "numpy", "pytest": "pytest", "pd": "pandas"}
_EMPTY_BODIES = ("pass", "...", "raise NotImplementedError", "raise NotImplementedError()")
# Enough failures to act on, for a policy that is shown them.
_MAX_FAILURES = 10


def _stub_bytecode() -> set[bytes]:
    bodies = [f"{doc}{body}" for doc in ("", "'doc'\n ") for body in _EMPTY_BODIES] + ["'doc'"]
    modules = [compile(f"def stub():\n {body}", "", "exec") for body in bodies]
    return {one.co_code for m in modules for one in m.co_consts if isinstance(one, CodeType)}


_STUB_BYTECODE = _stub_bytecode()


def run(ask: Callable[[bytes], bytes | None], **task: Any) -> dict[str, Any]:
    line = Line(ask)
    tests = _Tests(line, **task)
    tests.run(set())
    if not line.used and (shadowed := _builtins_under_test(task["source"])):
        tests = _Tests(line, **task)
        tests.run(shadowed)
    if not line.used:
        return {"unusable": tests.failures[0] if tests.failures else "they never use the solution"}
    failures = [line.failure] if line.failure else tests.failures
    passed = 0 if line.failure else tests.passed
    total = max(tests.total, passed + bool(failures))
    return {"failures": failures, "passed": passed, "total": total, "lost": line.lost}


class _Names(dict[str, Any]):
    """The tests' builtins. A name that neither they nor Python define is the solution's."""

    def __init__(self, line: Line, source: str) -> None:
        # The interpreter looks for these two without asking `__missing__`.
        super().__init__(__import__=__import__, __build_class__=builtins.__build_class__)
        self._line, self._source = line, source
        self.shadowed: set[str] = set()

    def __missing__(self, name: str) -> Any:
        # A module is never taken from the solution, which could supply its own `math.isclose`.
        module = name if name in sys.stdlib_module_names else _ALIASES.get(name)
        if name in self.shadowed:
            value = self._line.request("global", name)
        elif name in vars(builtins):
            value = vars(builtins)[name]
        elif module and name in _DOTTED.findall(self._source):
            value = __import__(module)
        elif name == "isclose":
            value = sys.modules["math"].isclose
        else:
            value = self._line.request("global", name)
        if callable(value) or isinstance(value, ModuleType):
            self[name] = value
        return value


class _Tests:
    def __init__(
        self, line: Line, source: str, prompt: str, name: str, modules: list[str], each: bool
    ) -> None:
        self._line, self._source, self._prompt, self._name = line, source, prompt, name
        self._modules, self._each = modules, each
        self._names = _Names(line, source)
        main = sys.modules["__main__"] = ModuleType("__main__")
        self._namespace = line.namespace = vars(main)
        self._namespace |= {"__builtins__": self._names, "__test__": self._test}
        self.failures: list[str] = []
        self.passed = self.total = 0
        self._wrapped = 0

    def run(self, shadowed: set[str]) -> None:
        try:
            self._prepare(shadowed)
            code = self._compile()
            try:
                exec(code, self._namespace)
            except SystemExit as leaving:
                if leaving.code:
                    raise
            self._run_uncalled(code)
        except BaseException as error:
            self._note(error)

    def _prepare(self, shadowed: set[str]) -> None:
        if self._prompt and (code := compile_prompt(self._prompt)):
            exec(code, self._namespace)
            for name in [name for name, value in self._namespace.items() if _is_stub(value)]:
                del self._namespace[name]
            self._line.shared = self._line.classes()
        self._names.shadowed = {*shadowed, self._name.partition("(")[0]}
        for name in self._names.shadowed:
            self._namespace.pop(name, None)
        for name in self._modules:
            sys.modules[name] = self._module(name)
        for framework in ("unittest", "pytest"):
            if framework in self._source:
                # Its cases are run below. Its own runner would lose a failure in an exit status,
                # and read files that the solution wrote.
                vars(__import__(framework))["main"] = lambda *arguments, **keywords: None

    def _module(self, name: str) -> ModuleType:
        def attribute(wanted: str) -> Any:
            if name == "solution" and (wanted == "__all__" or not wanted.startswith("__")):
                found = self._line.request("global", wanted)
                if wanted != "__all__":
                    return found
                # `import *` may not replace what the tests check with.
                taken = {*vars(builtins), *self._namespace, *sys.stdlib_module_names, *_ALIASES}
                return [one for one in found if one not in taken and one != "isclose"]
            if wanted.startswith("__"):
                raise AttributeError(wanted)
            return self._line.request("getattr", self._line.request("import", name), wanted)

        module = ModuleType(name)
        vars(module).update(__getattr__=attribute, __path__=[])
        return module

    def _compile(self) -> CodeType:
        if not self._each:
            return compile(self._source, _FILE, "exec")
        tree = ast.parse(self._source, _FILE)
        for node in [tree, *tree.body]:
            if node is tree or (isinstance(node, ast.FunctionDef) and node.name == "check"):
                node.body = [self._wrap(statement) for statement in node.body]
        self.total = self._wrapped
        return compile(ast.fix_missing_locations(tree), _FILE, "exec")

    def _wrap(self, statement: ast.stmt) -> ast.stmt:
        """A statement that asserts is one test, whose failure does not stop the next."""
        defines = isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        if defines or not any(isinstance(node, ast.Assert) for node in ast.walk(statement)):
            return statement
        self._wrapped += 1
        guard = ast.withitem(ast.Call(ast.Name("__test__", ast.Load()), [], []))
        return ast.copy_location(ast.With([guard], [statement]), statement)

    @contextmanager
    def _test(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._each or not self._line.used:
                raise
            self._note(error)
        else:
            self.passed += 1

    def _run_uncalled(self, code: CodeType) -> None:
        """Tests that are only defined would otherwise pass by never running."""
        tests: list[Callable[[], object]] = []
        for name, value in list(self._namespace.items()):
            if isinstance(value, FunctionType) and value.__code__.co_filename == _FILE:
                if (name == "check" or name.startswith("test")) and not self._is_called(name):
                    if name == "check" and value.__code__.co_argcount == 1:
                        self._check(value)
                    else:
                        tests += _parametrised(value)
            elif type(value) is type and value.__module__ == "__main__":
                tests += _cases_of(value)
        self.total += len(tests)
        for test in tests:
            with self._test():
                test()

    def _is_called(self, name: str) -> bool:
        if self._source.count(name) == 1:
            return False
        calls = [node for node in ast.walk(ast.parse(self._source)) if isinstance(node, ast.Call)]
        return any(isinstance(call.func, ast.Name) and call.func.id == name for call in calls)

    def _check(self, check: Callable[[Any], object]) -> None:
        if not self._name:
            raise ValueError("they define check(candidate), so the reference needs an entry_point")
        # The tests may define the same name, as one called `check` does.
        plain_name = self._name.isidentifier()
        check(self._names[self._name] if plain_name else eval(self._name, self._namespace))

    def _note(self, error: BaseException) -> None:
        if len(self.failures) >= _MAX_FAILURES:
            return
        number, trace = 0, error.__traceback__
        while trace:
            number = trace.tb_lineno if trace.tb_frame.f_code.co_filename == _FILE else number
            trace = trace.tb_next
        where = self._source.split("\n")[number - 1].strip()[:200] if number else ""
        what = str(error) if isinstance(error, Broken) else program.describe(error)
        self.failures.append(f"{what} in: {where}" if where else what)


def _is_stub(value: Any) -> bool:
    """Whether the prompt leaves this function, or a method of this class, to be written."""
    if type(value) is type and value.__module__ == "__main__":
        return any(_is_stub(one) for one in vars(value).values() if type(one) is FunctionType)
    if type(value) is not FunctionType or value.__code__.co_code not in _STUB_BYTECODE:
        return False
    code = value.__code__
    names_nothing = set(code.co_names) <= {"NotImplementedError"}
    return names_nothing and all(one in (None, value.__doc__) for one in code.co_consts)


def _parametrised(function: Any) -> list[Callable[[], object]]:
    """A test function's calls: one, or one for each row of its pytest parameters."""
    rows: list[dict[str, Any]] = [{}]
    for mark in getattr(function, "pytestmark", ()):
        if mark.name == "parametrize":
            names, values = mark.args[:2]
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            given = [[value] if len(names) == 1 else value for value in values]
            rows = [row | dict(zip(names, one, strict=True)) for row in rows for one in given]

    def call(row: dict[str, Any]) -> None:
        result = function(**row)
        if hasattr(result, "__await__"):
            __import__("asyncio").run(result)

    return [lambda row=row: call(row) for row in rows]  # type: ignore[misc]


def _cases_of(kind: Any) -> list[Callable[[], object]]:
    names = [n for n in dir(kind) if n.startswith("test") and callable(getattr(kind, n))]
    if hasattr(kind, "assertEqual"):
        return [__import__("unittest").TestSuite([kind(name)]).debug for name in names]
    methods = [getattr(kind(), name) for name in names] if kind.__name__[:4] == "Test" else []
    return [call for method in methods for call in _parametrised(method)]


def _builtins_under_test(source: str) -> set[str]:
    """For tests that name nothing else: in `assert sum(2, 3) == 5` the solution defines `sum`."""
    try:
        asserts = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Assert)]
    except (SyntaxError, ValueError):
        return set()
    names = set()
    for node in asserts:
        tested = node.test.left if isinstance(node.test, ast.Compare) else node.test
        calls = [call for call in ast.walk(tested) if isinstance(call, ast.Call)]
        called = [call.func.id for call in calls if isinstance(call.func, ast.Name)]
        names |= set(called[-1:])
    return names & set(vars(builtins))
