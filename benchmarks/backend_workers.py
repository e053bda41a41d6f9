"""Two workers against one on checks of a fixed cost, and what the backend adds to each item.

The ratio is of wall time, so it needs two idle cores.
"""

import hashlib
import statistics
import time

import verdictgym as vg
from verdictgym.verifiers.pool.gate import usable_cores
from verdictgym.verifiers.pool.shared import cpu_seconds
from verdictgym.verifiers.spec import Verifier

SECONDS_A_RUN = 1.0
ROUNDS = 5
ACCEPTED = vg.Verdict.accept()


def work(response, steps):
    digest = response.encode()
    for _ in range(steps):
        digest = hashlib.sha256(digest).digest()
    return True


def wall_seconds(count, steps, workers):
    began = time.perf_counter()
    verdicts = vg.verify_batch("work", map(str, range(count)), [steps] * count, workers=workers)
    assert all(verdict.correct for verdict in verdicts)
    return time.perf_counter() - began


def scaling():
    vg.register_verifier("work", work)
    began = time.process_time()
    work("", 200_000)
    steps_a_millisecond = 200 / (time.process_time() - began)
    wall_seconds(2000, round(steps_a_millisecond), 2)  # starts both workers
    print(f"{usable_cores()} usable cores; the median of {ROUNDS} interleaved rounds")
    for milliseconds in (1, 10):
        count = round(1000 * SECONDS_A_RUN / milliseconds)
        steps = round(milliseconds * steps_a_millisecond)
        rounds = [[wall_seconds(count, steps, n) for n in (1, 2)] for _ in range(ROUNDS)]
        one, two = (count / statistics.median(times) for times in zip(*rounds, strict=True))
        ratio = statistics.median(first / second for first, second in rounds)
        print(
            f"{milliseconds:>3} ms checks: {one:,.0f}/s on one, {two:,.0f}/s on two, {ratio:.2f}x"
        )


def overhead():
    for runs_in, count in (("caller", 500_000), ("worker", 20_000)):
        vg.register_verifier("nothing", Verifier(lambda *pair: ACCEPTED, runs_in=runs_in))
        vg.verify("nothing", "", "")
        items = ["x" * 1000] * count
        began = cpu_seconds()
        vg.verify_batch("nothing", items, items, workers=1)
        print(f"added to a check in the {runs_in}: {(cpu_seconds() - began) / count * 1e6:.1f} µs")


if __name__ == "__main__":
    scaling()
    overhead()
