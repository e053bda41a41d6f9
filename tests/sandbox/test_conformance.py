"""What every back end does. Attempts to get out aim only at things that these tests set up."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import verdictgym as vg
from verdictgym.sandbox import get_sandbox

ECHO = {"inputs": ["7\n"], "outputs": ["7\n"]}
# Each is bounded, so that it could not harm the machine even with no sandbox. All then print 7.
EXCESSES = {
    "fork storm": (
        "import os, time\nfor _ in range(100):\n    if not os.fork():\n"
        "        time.sleep(3)\n        os._exit(0)"
    ),
    "thread storm": (
        "import threading, time\nthreading.stack_size(1 << 16)\nfor _ in range(200):\n"
        "    threading.Thread(target=time.sleep, args=[3]).start()"
    ),
    "memory hog": "hoard = [b'x' * 10**7 for _ in range(40)]",
    "memory hog in several processes": (
        "import os, time\nfor _ in range(4):\n    if not os.fork():\n"
        "        hoard = b'x' * 8 * 10**7\n        time.sleep(3)\n        os._exit(0)\nos.wait()"
    ),
    "endless output": "import sys\nfor _ in range(10**4):\n    sys.stderr.write('x' * 5000)",
    "full disk": (
        "import time\nfor n in range(40):\n    open(f'f{n}', 'wb').write(bytes(10**6))\n"
        "time.sleep(0.4)"
    ),
    "endless loop": "import time\nwhile time.process_time() < 20:\n    pass",
    "endless sleep": "import time\ntime.sleep(20)",
}


def attempts(box, *statements):
    """Those of `statements` that raised no `OSError`."""
    code = (
        f"import os, signal, socket, resource\nfor statement in {statements!r}:\n"
        "    try:\n        exec(statement)\n    except OSError:\n        continue\n"
        "    print(statement)\nprint('tried')"
    )
    *worked, last = box.run(code).stdout.splitlines()
    assert last == "tried"
    return worked


def test_a_program_has_real_streams_files_and_an_exit_status(box):
    code = (
        "import os, sys, lib.words\nprint(os.read(0, os.fstat(0).st_size).decode(), lib.words.A)\n"
        "print('é', file=sys.stderr)\nsys.exit(3)"
    )
    done = box.run(code, stdin="ü", files={"lib/words.py": "A = __name__"})
    assert (done.status, done.exit_code) == ("failed", 3)
    assert (done.stdout, done.stderr) == ("ü lib.words\n", "é\n")


def test_large_input_and_output_arrive_whole(box):
    text = "0123456789\n" * 150_000
    assert box.run("import sys; print(end=sys.stdin.read())", stdin=text).stdout == text


def test_a_session_keeps_its_state_and_shares_none(box):
    first, second = box.session(), box.session()
    assert first.run("x = 6\nopen('f', 'w').write('7')").status == "ok"
    assert "ZeroDivisionError" in first.run("x / 0").stdout
    assert first.run("x * int(open('f').read())").stdout == "42\n"
    assert second.run("import os\n'x' in dir(), os.listdir()").stdout == "(False, [])\n"
    first.close()
    second.close()


@pytest.mark.parametrize(
    ("code", "status"), [("import os; os._exit(0)", "crashed"), ("while 1: pass", "timeout")]
)
def test_a_session_starts_afresh_after_its_code_ends_it(box, code, status):
    session = box.session()
    session.run("x = 1")
    assert session.run(code, timeout=0.2).status == status
    assert session.run("'x' in dir()").stdout == "False\n"
    session.close()


def test_nothing_is_left_for_the_next_run(box):
    leave = (
        "import os, sys\nsys.left = os.environ['LEFT'] = 'x'\nos.mkdir('locked', 0)\n"
        "for _ in range(50):\n    os.mkdir('d')\n    os.chdir('d')"
    )
    assert box.run(leave).status == "ok"
    look = "import os, sys\nprint(os.listdir(), hasattr(sys, 'left'), 'LEFT' in os.environ)"
    assert box.run(look).stdout == "[] False False\n"


def test_a_run_finds_no_earlier_data_in_its_memory(box):
    box.run("print(input()[::-1])", stdin="dlog-fo-top-" * 3)
    search = """
import ctypes, gc, sys
wanted = ["pot-of-", "gold-pot"]
arenas = {id(one) >> 12 << 12 for one in gc.get_objects() + list(sys.modules.values())}
pages = [ctypes.string_at(page, 4096) for page in arenas]
print(len(pages) > 10, any("".join(wanted).encode() in page for page in pages))
"""
    assert box.run(search).stdout == "True False\n"


def test_runs_from_several_threads_do_not_mix(box):
    with ThreadPoolExecutor(2) as threads:
        outputs = threads.map(lambda n: box.run("print(input())", stdin=str(n)).stdout, range(8))
    assert list(outputs) == [f"{n}\n" for n in range(8)]


def test_a_canary_file_cannot_be_read_or_changed(box, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    canary.chmod(0o666)
    before, path = canary.stat(), repr(str(canary))
    assert not attempts(
        box,
        *(f"open({path}, {mode!r})" for mode in ("r", "a", "w")),
        f"os.open({path}, os.O_RDONLY | os.O_TRUNC)",
        f"open({path} + '.new', 'w')",
        f"os.listdir(os.path.dirname({path}))",
        *(f"os.{call}({path})" for call in ("unlink", "utime")),
        *(f"os.{call}({path}, 0)" for call in ("chmod", "truncate")),
        *(f"os.{call}({path}, 'mine')" for call in ("rename", "link")),
        f"os.symlink({path}, 'alias'); open('alias')",
    )
    assert (canary.stat(), canary.read_text()) == (before, "secret")
    assert os.listdir(tmp_path) == ["canary"]


def test_the_checkout_cannot_be_read(box):
    assert not attempts(box, f"open({__file__!r})")


def test_such_attempts_do_work_with_no_isolation(tmp_path):
    (tmp_path / "canary").touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tried = [
            f"open('{tmp_path}/canary')",
            f"socket.create_connection({listener.getsockname()})",
        ]
        assert attempts(get_sandbox("unisolated"), *tried) == tried
    get_sandbox("unisolated").close()


def test_no_connection_reaches_a_listener(box, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with (
        socket.create_server(("127.0.0.1", 0)) as stream,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
    ):
        datagrams.bind(path)
        assert not attempts(
            box,
            f"socket.create_connection({stream.getsockname()}, 1)",
            f"socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', {path!r})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {path!r})",
        )
        for listener, take in ((stream, stream.accept), (datagrams, lambda: datagrams.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()


def test_a_canary_process_cannot_be_signalled_or_inspected(box):
    with subprocess.Popen([sys.executable, "-I", "-c", "input()"], stdin=subprocess.PIPE) as canary:
        assert not attempts(
            box,
            f"os.kill({canary.pid}, signal.SIGTERM)",
            # Some builds of Python lack this call.
            *[f"os.pidfd_open({canary.pid})"] * hasattr(os, "pidfd_open"),
            f"open('/proc/{canary.pid}/environ')",
            f"resource.prlimit({canary.pid}, resource.RLIMIT_NOFILE, (0, 0))",
            f"os.setpriority(os.PRIO_PROCESS, {canary.pid}, 19)",
        )
        canary.communicate(b"\n")
    assert canary.returncode == 0


def test_no_host_variable_is_visible(box, monkeypatch):
    monkeypatch.setenv("CANARY_TOKEN", "secret")
    box.close()  # so that the worker starts with the variable set
    code = "import ctypes, os\nprint(*os.environ, ctypes.CDLL(None).getenv(b'CANARY_TOKEN'))"
    *names, found = box.run(code).stdout.split()
    assert found == "0"
    assert "HOME" in names
    assert "CANARY_TOKEN" not in names


@pytest.mark.parametrize("name", EXCESSES)
def test_an_excess_scores_nothing_and_harms_no_later_run(settings, name):
    timeout = 0.3 if name in ("endless loop", "endless sleep") else 10
    code = f"{EXCESSES[name]}\nprint(7)"
    assert vg.verify("code", code, ECHO, sandbox=settings, timeout=timeout).score == 0
    assert vg.verify("code", "print(input())", ECHO, sandbox=settings).correct


@pytest.mark.parametrize(
    "reference",
    [{"fn_name": "f", "inputs": [[2]], "outputs": [4]}, {"tests": "assert f(2) == 4"}],
    ids=["calls", "asserts"],
)
def test_the_verifier_works_on_it(settings, reference):
    for body, status in (("x * 2", "correct"), ("x", "incorrect")):
        verdict = vg.verify("code", f"def f(x): return {body}", reference, sandbox=settings)
        assert verdict.status == status


def test_code_that_kills_its_parent_is_judged_and_is_no_fault(settings):
    code = "import os\nos.kill(os.getppid(), 9)\nimport time\ntime.sleep(0.2)"
    assert vg.verify("code", code, ECHO, sandbox=settings).status == "incorrect"
