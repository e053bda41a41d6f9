"""10,000 sandboxed runs, some of which leave files and processes, and what remains afterwards.

Exits with 1 if anything does. An argument sets another number of runs.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import psutil

from verdictgym.sandbox import get_sandbox

UNTIDY = "import os, time\nopen('left', 'w').write('x')\nos.fork() or time.sleep(5)\n"


def main(runs):
    host, box = psutil.Process(), get_sandbox()

    def run(n):
        code = UNTIDY if n % 50 == 0 and box.isolation().namespaces else ""
        return box.run(f"{code}print({n})").stdout == f"{n}\n"

    with tempfile.TemporaryDirectory() as tempfile.tempdir, ThreadPoolExecutor(2) as threads:
        descriptors, right = host.num_fds(), 0
        for done in range(0, runs, runs // 4):
            right += sum(threads.map(run, range(done, min(done + runs // 4, runs))))
            workers = host.children()
            servers = [server for worker in workers for server in worker.children() or [worker]]
            held = [(one.num_fds(), one.memory_info().rss >> 20) for one in servers]
            print(f"{right} right; each server's descriptors and MB: {held}", flush=True)
        box.close()
        left = {
            "wrong results": runs - right,
            "processes": len(host.children(recursive=True)),
            "descriptors": host.num_fds() - descriptors,
            "temporary files": len(os.listdir(tempfile.tempdir)),
        }
    print(f"after {runs} runs:", ", ".join(f"{count} {name}" for name, count in left.items()))
    return any(left.values())


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000))
