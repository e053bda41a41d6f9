"""`import verdictgym` beside `import gymnasium`, each in fresh interpreters, interleaved."""

import statistics
import subprocess
import sys

ROUNDS = 15
TIMED = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"


def main():
    seconds = {"gymnasium": [], "verdictgym": []}
    for _ in range(ROUNDS):
        for module, taken in seconds.items():
            output = subprocess.check_output([sys.executable, "-P", "-c", TIMED.format(module)])
            taken.append(float(output))
    theirs, ours = map(statistics.median, seconds.values())
    print(f"gymnasium {theirs * 1e3:.0f} ms, verdictgym {ours * 1e3:.0f} ms: {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
