"""A job's first process. It starts the programs, and runs no code of theirs itself."""

import json
import marshal
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from . import checker, program, solution
from .confinement import Confinement
from .frames import MEGABYTE, receive, send

Reply = dict[str, Any]
# Above any that the server or a runner opens, which is about a dozen.
_DESCRIPTORS = 32
# A returned value may be this many times `output_mb`, since encoding makes it grow.
_VALUE_GROWTH = 4
_OVERFLOW = -int(signal.SIGXFSZ)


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
        self._program = 0
        self._to_program = self._from_program = -1
        self._streams: list[int] = []

    def script(self, source: str | None, stdin: bytes, files: dict[str, bytes]) -> Reply:
        """Run a program to its end in a fresh process. Its source comes with the first request."""
        try:
            for path, content in files.items():
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
                with open(path, "wb") as file:
                    file.write(content)
            if source is not None:
                self._start(partial(program.run_scripts, source, self._confinement), script=True)
            given, printed, complaints = self._streams
            os.ftruncate(given, 0)
            if os.pwrite(given, stdin, 0) < len(stdin):
                raise OSError("its input is larger than the sandbox's disk_mb")
            os.lseek(given, 0, 0)
        except OSError as error:
            if source is None:  # an earlier run may have brought this about
                return self._ending()
            return {"fault": f"The program could not be started: {error}"}
        answer = self._ask(b"")
        if answer == b"":
            return {"fault": "The program could not be started: the system refused a process."}
        reply: Reply
        if answer is None or len(answer) != program.RESULT.size:
            reply = self._ending()
        else:
            status, alone = program.RESULT.unpack(answer)
            reply = {"exit_code": status, "overflow": status == _OVERFLOW}
            reply["reusable"] = alone and self._confinement.is_untouched()
        reply["stdout"], reply["stderr"] = self._take(printed, reply), self._take(complaints, reply)
        return reply

    def cell(self, source: bytes) -> Reply:
        """Run source in the job's interpreter."""
        if not self._program:
            try:
                self._start(program.run_cells)
            except OSError as error:
                return {"fault": f"The interpreter could not be started: {error}"}
        answer = self._ask(source)
        reply: Reply = self._ending() if answer is None else {"exit_code": int(answer != b"ok")}
        reply["stdout"] = self._take(self._streams[1], reply)
        return reply

    def load(self, **arguments: Any) -> Reply:
        """Fork the process that holds a solution. It runs nothing until it is first asked to."""
        self._start(partial(solution.serve, **arguments))
        return {}

    def call(self, request: bytes, show: bool) -> Reply:
        """Pass on a call and its result, which only the host compares."""
        answer = self._ask(request)
        reply = self._ending() if answer is None else {"answer": answer.decode(errors="replace")}
        reply["stdout"] = self._take(self._streams[1], reply, keep=show)
        return reply

    def tests(self, show: bool, **arguments: Any) -> Reply:
        """Run assert-style tests here. They arrive after `load`, so its fork never held them."""
        reply = checker.run(self._ask, **arguments)
        if reply.pop("lost", False):
            reply |= self._ending()
        reply["stdout"] = self._take(self._streams[1], reply, keep=show)
        return reply

    def stop_program(self) -> int:
        child, self._program = self._program, 0
        if not child:
            return 0
        os.close(self._to_program)
        with suppress(PermissionError):  # then the server does it
            os.kill(child, 9)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def _ending(self) -> Reply:
        status = self.stop_program()
        return {"ended": True, "exit_code": status, "overflow": status == _OVERFLOW}

    def _start(self, serve: Callable[[int, int], NoReturn], script: bool = False) -> None:
        inbox, self._to_program = os.pipe()
        self._from_program, outbox = os.pipe()
        output = _unnamed_file(os.O_APPEND)
        self._streams = [0, output, output]
        if script:
            self._streams = [_unnamed_file(0), output, _unnamed_file(os.O_APPEND)]
        self._program = os.fork()
        if self._program:
            os.close(inbox)
            os.close(outbox)
            return
        try:
            for target, descriptor in enumerate(self._streams):
                os.dup2(descriptor, target)
            _close_all_but(inbox, outbox)
            self._confinement.limit_output()
            if not script:  # which forks again for each run
                self._confinement.confine_program()
            serve(inbox, outbox)
        finally:
            os._exit(1)

    def _ask(self, request: bytes) -> bytes | None:
        try:
            send(self._to_program, request)
            return receive(self._from_program, _VALUE_GROWTH * self._most)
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


def _unnamed_file(flags: int) -> int:
    """A standard stream. It is a file, since fast readers size their one read by `fstat`."""
    try:
        return os.open(".", os.O_TMPFILE | os.O_RDWR | flags, 0o600)
    except (AttributeError, OSError):
        name = os.urandom(8).hex()
        descriptor = os.open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR | flags, 0o600)
        os.unlink(name)
        return descriptor
