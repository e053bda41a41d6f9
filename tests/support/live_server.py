"""Starts the real `verdictgym serve` on a free loopback port."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def live_server(*flags, load=None, token=""):
    """Yields the process, with its address as `url`."""
    command = [Path(sys.executable).with_name("verdictgym"), *(["--load", load] if load else [])]
    with subprocess.Popen(
        [*command, "serve", "--port", "0", *map(str, flags)],
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "VERDICTGYM_TOKEN": token},
    ) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Serving on "), line + process.stderr.read()
            process.url = line.split()[-1]
            yield process
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.02)
