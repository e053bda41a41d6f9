"""A job's first process. It starts the programs, and runs no code of theirs itself."""

import fcntl
import json
import marshal
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import Any, NoReturn

from . import checker, program, solution
from .confinement import Confinement
from .frames import MEGABYTE, receive, send

Reply = dict[str, Any]
# Above any that the server or a runner opens, which is about a dozen.
_DESCRIPTORS = 32


def main(confinement: Confinement, inbox: int, outbox: int) -> NoReturn:
    try:
        confinement.confine_runner()
        _close_all_but(inbox, outbox)
        os.write(outbox, b"!")
        runner = _Runner(confinement)
        try:
            while True:
                operation, arguments = marshal.loads(receive(inbox))
                send(outbox, json.dumps(getattr(runner, operation)(**arguments)).encode())
        finally:
            runner.stop_program()
    finally:
        os._exit(0)


def _close_all_but(*kept: int) -> None:
    start = 3
    for descriptor in [*sorted(kept), _DESCRIPTORS]:
        os.closerange(start, descriptor)
        start = descriptor + 1


class _Runner:
    """Each public method is an operation that the host may ask for."""

    def __init__(self, confinement: Confinement) -> None:
        self._confinement = confinement
        self._most = confinement.limits["output_mb"] * MEGABYTE
        self._source = ""
        self._code: CodeType | None = None
        self._program = 0
        self._to_program = self._from_program = self._output = -1

    def script(self, source: str | None, stdin: bytes, files: dict[str, bytes]) -> Reply:
        """Run a program to its end in a fresh process. With no source, run the last one again."""
        if source is not None:
            try:
                self._source, self._code = source, compile(source, "main.py", "exec")
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                return {"exit_code": 1, "stdout": "", "stderr": program.describe(error)}
        code = self._code
        assert code
        try:
            for path, content in files.items():
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
                with open(path, "wb") as file:
                    file.write(content)
            streams = [_unnamed_file(stdin), _unnamed_file(), _unnamed_file()]
            child = self._fork(streams, (), lambda: program.run_script(code, self._source))
        except OSError as error:
            return {"fault": f"The program could not be started: {error}"}
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        reply: Reply = {"exit_code": status, "overflow": status == -signal.SIGXFSZ}
        for name, descriptor in zip(("stdout", "stderr"), streams[1:], strict=True):
            reply[name] = self._take(descriptor, reply)
        for descriptor in streams:
            os.close(descriptor)
        reply["reusable"] = _has_no_children() and self._confinement.is_untouched()
        return reply

    def cell(self, source: bytes) -> Reply:
        """Run source in the job's interpreter."""
        if not self._program and (failure := self._start(program.run_cells)):
            return failure
        answer = self._ask(source)
        reply = self._ending() if answer is None else {"exit_code": int(answer != b"ok")}
        reply["stdout"] = self._take(self._output, reply)
        return reply

    def load(self, **arguments: Any) -> Reply:
        """Fork the process that holds a solution. It runs nothing until it is first asked to."""
        return self._start(lambda inbox, outbox: solution.serve(inbox, outbox, **arguments)) or {}

    def call(self, request: bytes, show: bool) -> Reply:
        """Pass on a call and its result, which only the host compares."""
        answer = self._ask(request)
        reply = self._ending() if answer is None else {"answer": answer.decode(errors="replace")}
        reply["stdout"] = self._take(self._output, reply, keep=show)
        return reply

    def tests(self, show: bool, **arguments: Any) -> Reply:
        """Run assert-style tests here. They arrive after `load`, so its fork never held them."""
        reply = checker.run(self._ask, **arguments)
        if reply.pop("lost", False):
            reply |= self._ending()
        reply["stdout"] = self._take(self._output, reply, keep=show)
        return reply

    def stop_program(self) -> int:
        child, self._program = self._program, 0
        if not child:
            return 0
        os.close(self._to_program)
        with suppress(PermissionError):  # then the server does it
            os.kill(child, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def _ending(self) -> Reply:
        status = self.stop_program()
        return {"ended": True, "exit_code": status, "overflow": status == -signal.SIGXFSZ}

    def _start(self, serve: Callable[[int, int], NoReturn]) -> Reply | None:
        try:
            inbox, self._to_program = os.pipe()
            self._from_program, outbox = os.pipe()
            self._output = _unnamed_file()
            streams = [0, self._output, self._output]
            self._program = self._fork(streams, (inbox, outbox), lambda: serve(inbox, outbox))
        except OSError as error:
            return {"fault": f"The program could not be started: {error}"}
        os.close(inbox)
        os.close(outbox)
        return None

    def _fork(self, streams: list[int], kept: tuple[int, ...], run: Callable[[], NoReturn]) -> int:
        child = os.fork()
        if child:
            return child
        try:
            for target, descriptor in enumerate(streams):
                os.dup2(descriptor, target)
            _close_all_but(*kept)
            self._confinement.confine_program()
            run()
        finally:
            os._exit(1)

    def _ask(self, request: bytes) -> bytes | None:
        try:
            send(self._to_program, request)
            return receive(self._from_program, self._most)
        except (EOFError, OSError):
            return None

    def _take(self, descriptor: int, reply: Reply, keep: bool = True) -> str:
        """What was written to a file since the last time. Notes in `reply` if that is too much."""
        size = os.fstat(descriptor).st_size
        if not size:
            return ""
        if size > self._most:
            reply["overflow"] = True
        text = os.pread(descriptor, min(size, self._most), 0) if keep else b""
        os.ftruncate(descriptor, 0)
        return text.decode(errors="replace")


def _unnamed_file(content: bytes | None = None) -> int:
    """A standard stream. It is a file, since fast readers size their one read by `fstat`."""
    try:
        descriptor = os.open(".", os.O_TMPFILE | os.O_RDWR, 0o600)
    except (AttributeError, OSError):
        name = os.urandom(8).hex()
        descriptor = os.open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
        os.unlink(name)
    if content is None:
        fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
    elif os.pwrite(descriptor, content, 0) < len(content):
        raise OSError("its input is larger than the sandbox's disk_mb")
    return descriptor


def _has_no_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False
