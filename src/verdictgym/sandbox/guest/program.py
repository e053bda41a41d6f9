"""Runs untrusted source as the `python` command would, in a process that is already started."""

import atexit
import builtins
import os
import random
import signal
import site
import sys
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any, NoReturn

from .frames import receive, send

# Imported once for every fork, since most programs want some of them and each costs milliseconds.
_COMMON = "bisect collections copy functools heapq itertools math operator re string typing"
_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


def prepare(preload: list[str]) -> None:
    """In the server, what every program will start from."""
    for name in _COMMON.split():
        __import__(name)
    for name in preload:
        with suppress(ImportError):  # then the program's own import says so
            __import__(name)
    site.setquit()
    # Contest programs print integers of any length, and the time limit bounds the cost.
    getattr(sys, "set_int_max_str_digits", int)(0)
    sys.argv[:] = ["main.py"]
    compile("def warm(up): return [up]", "", "exec")  # the compiler sets itself up on first use


def seed_generators() -> None:
    """The same code then gives the same result, which verdicts and replays rely on."""
    random.seed(0)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(0)


def begin(name: str) -> dict[str, Any]:
    """Make this process a program's, and return the globals of its module."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # output past the limit ends it at once
    seed_generators()
    sys.path.insert(0, "")
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = "main.py"
    vars(module)["__builtins__"] = builtins
    return vars(module)


def run_script(code: CodeType, source: str) -> NoReturn:
    namespace = begin("__main__")
    if "/dev/std" in source:
        _open_streams_by_name()
    status = 0
    try:
        exec(code, namespace)
    except SystemExit as leaving:
        if isinstance(leaving.code, int | None):
            status = (leaving.code or 0) & 255
        else:
            status = 1
            print(leaving.code, file=sys.stderr)
    except BaseException as error:
        status = 1
        show_error(error, {"main.py": source})
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    flush()
    namespace.clear()  # closes, and so flushes, the files that it left open
    flush()
    os._exit(status)


def run_cells(inbox: int, outbox: int) -> NoReturn:
    """An interpreter: run each cell in one namespace, and print its last expression."""
    import ast

    namespace, sources, own_id = begin("__main__"), {}, os.getpid()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    while True:
        name = f"<cell {len(sources) + 1}>"
        sources[name] = receive(inbox).decode(errors="surrogatepass")
        answer = b"ok"
        try:
            tree = compile(sources[name], name, "exec", ast.PyCF_ONLY_AST)
            assert isinstance(tree, ast.Module)
            last = [tree.body.pop()] if tree.body and isinstance(tree.body[-1], ast.Expr) else []
            exec(compile(tree, name, "exec"), namespace)
            exec(compile(ast.Interactive(last), name, "single"), namespace)
        except SystemExit:
            flush()
            os._exit(0)
        except BaseException as error:
            answer = b"failed"
            show_error(error, sources)
        flush()
        if os.getpid() != own_id:
            os._exit(0)
        send(outbox, answer)


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]


def describe(error: BaseException) -> str:
    try:
        message = str(error)[:1000]
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def show_error(error: BaseException, sources: dict[str, str]) -> None:
    """Print the program's own frames. Importing `traceback` would cost more than most runs do."""
    lines, trace = [], error.__traceback__
    while trace:
        code, number = trace.tb_frame.f_code, trace.tb_lineno or 0
        if code.co_filename in sources:
            text = "".join(sources[code.co_filename].split("\n")[number - 1 : number]).strip()
            lines.append(
                f'  File "{code.co_filename}", line {number}, in {code.co_name}\n    {text}'
            )
        trace = trace.tb_next
        if len(lines) == 100:  # runaway recursion
            break
    lines = lines if len(lines) <= 8 else [*lines[:3], "  ...", *lines[-4:]]
    heading = ["Traceback (most recent call last):"] if lines else []
    with suppress(Exception):
        flush()
        print(*heading, *lines, describe(error), sep="\n", file=sys.stderr)


def _open_streams_by_name() -> None:
    """/dev/stdin and its kin are links into /proc, which a sandbox does not have."""
    real_open = builtins.open

    def open_stream(file: Any, *arguments: Any, **keywords: Any) -> Any:
        is_stream = isinstance(file, str) and file in _STREAMS
        return real_open(os.dup(_STREAMS[file]) if is_stream else file, *arguments, **keywords)

    builtins.open = open_stream
