"""The peak memory of `verdictgym verify` on 10,000 rows and on a million.

Every hundredth row needs a worker, and one worker is killed halfway through the larger run. Each
row must still come back, in order and with the verdict that it was made to get.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

COMMAND = """
import sys, verdictgym, verdictgym.cli
verdictgym.register_verifier("in_worker", lambda response, answer: f"{{{answer}}}" in response)
sys.exit(verdictgym.cli.main(sys.argv[1:]))
"""


def write(path, rows):
    with path.open("w") as file:
        for n in range(rows):
            response = f"{'Some working. ' * 15}So it is \\boxed{{{n + (n % 3 == 0)}}}."
            row = {"id": n, "response": response, "reference": n}
            print(json.dumps(row | {"verifier": "math" if n % 100 else "in_worker"}), file=file)


def run(path, rows, kill_at):
    """Peak megabytes, CPU seconds, and how many workers were killed."""
    command = [sys.executable, "-P", "-c", COMMAND, "verify", path]
    killed = seen = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for n, line in enumerate(process.stdout):
            verdict = json.loads(line)
            assert (verdict["id"], verdict["score"]) == (n, n % 3 != 0), verdict
            seen += 1
            if n == kill_at:
                psutil.Process(process.pid).children()[0].kill()
                killed += 1
        _, status, usage = os.wait4(process.pid, 0)
    assert (status, seen) == (0, rows)
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return megabytes, usage.ru_utime + usage.ru_stime, killed


def main():
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        for rows, kill_at in ((10_000, None), (1_000_000, 500_000)):
            write(path, rows)
            megabytes, seconds, killed = run(path, rows, kill_at)
            peaks.append(megabytes)
            print(
                f"{rows:>9,} rows ({path.stat().st_size >> 20} MB): peak {megabytes:.1f} MB, "
                f"{seconds:.1f} CPU s, workers killed: {killed}, every verdict right"
            )
    print(f"100 times the rows took {peaks[1] / peaks[0]:.2f} times the memory")


if __name__ == "__main__":
    main()
