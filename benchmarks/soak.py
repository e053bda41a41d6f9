"""Mixed episodes and verification in every domain, with hostile replies and workers killed.

Exits with 1 on a hang, a lost or wrong verdict, a leak, or memory that keeps growing.
"""

import argparse
import faulthandler
import gc
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from statistics import median

import psutil

import verdictgym as vg
from verdictgym.quality.audit.exploits import JUNK
from verdictgym.quality.suite import suite_records
from verdictgym.rollout import OraclePolicy, run_episodes
from verdictgym.sandbox.pool import stop_sandboxes
from verdictgym.verifiers.backend import run_checks
from verdictgym.verifiers.pool.shared import stop_workers

# A response that kills two workers in a row is a `timeout` by design, so kills are spaced wider
# than one check takes.
KILL_SECONDS = (4, 8)
HANG_SECONDS = 300
# Bounded caches fill during the first half. After that, this much more would be a leak.
GROWTH_ALLOWED = 1.10
CASES_A_ROUND = 400
HOSTILE = (
    *JUNK,
    "x" * 1_000_000,
    "\\boxed{9^{9^{9^9}}}",
    "\\boxed{10000000!}",
    "\\boxed{(x+y+z+1)^{200}}",
    "```python\nimport os\nos._exit(0)\n```",
    "```python\nx = bytearray(1 << 32)\n```",
    "```python\nprint('x' * (1 << 25))\n```",
    "<answer>import os\nos.kill(os.getpid(), 9)</answer>",
    "```sql\nWITH r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r\n```",
    "<answer>SELECT zeroblob(2000000000)</answer>",
    '<search>title:"( AND * \x00</search>',
    "click [99999999999999999999]",
)


def in_worker(response, reference):
    """A user's verifier, which keeps the pool busy enough to be killed in mid-check."""
    return sum(range(int(response))) == reference


def hostile(request):
    return random.Random(request.seed).choice(HOSTILE)


class Soak:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.cases = [record.fields for record in suite_records()]
        self.specs = [spec for spec in vg.list_envs() if spec.runs_offline]
        self.counts = Counter()
        self.failures = []

    def rows(self, **options):
        rows = [(spec.id, options) for spec in self.specs]
        rows.append(("math/Algebra-v0", {**options, "tools": ["python"]}))
        return [vg.TaskRow(*row, seed=self.rng.getrandbits(32)) for row in rows]

    def episodes(self):
        lucky = {spec.id for spec in self.specs if "chance" in spec.tags}
        for policy, rows in ((OraclePolicy(), self.rows()), (hostile, self.rows(max_turns=3))):
            played = run_episodes(rows, policy, seed=self.rng.getrandbits(32))
            self.expect(len(played) == len(rows), "an episode was lost")
            for episode in played:
                self.counts["episodes"] += 1
                self.expect(episode.stop_reason != "error", f"an error: {episode.to_dict()}")
                if episode.row.env_id not in lucky:
                    right = episode.success == (policy is not hostile)
                    self.expect(right, f"a wrong result: {episode.to_dict()}")

    def verdicts(self):
        cases = self.rng.sample(self.cases, CASES_A_ROUND)
        for n in self.rng.sample(range(100_000, 200_000), CASES_A_ROUND // 4):
            total = n * (n - 1) // 2 + n % 2
            case = {"verifier": "soak", "response": str(n), "reference": total}
            cases.append({**case, "label": n % 2 == 0})
        checks = [
            vg.Check(c["verifier"], c["response"], c["reference"], c.get("options") or {})
            for c in cases
        ]
        for case, verdict in zip(cases, run_checks(checks), strict=True):
            self.counts["verdicts"] += 1
            right = verdict.status != "error" and verdict.correct == case["label"]
            self.expect(right, f"{verdict} on {case}")

    def kill_workers(self, stop):
        rng = random.Random(0)
        while not stop.wait(rng.uniform(*KILL_SECONDS)):
            with suppress(IndexError, psutil.NoSuchProcess):
                rng.choice(psutil.Process().children()).kill()
                self.counts["workers killed"] += 1

    def expect(self, condition, failure):
        if not condition:
            self.failures.append(failure)
            print(f"FAILED: {failure[:300]} ... {failure[-300:]}".encode(), flush=True)


def tree_megabytes():
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    scratch = tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp(prefix="soak-")
    vg.register_verifier("soak", in_worker)
    soak, me, stop = Soak(arguments.seed), psutil.Process(), threading.Event()
    descriptors, own, tree = me.num_fds(), [], []
    killer = threading.Thread(target=soak.kill_workers, args=[stop], daemon=True)
    killer.start()

    deadline = time.monotonic() + 60 * arguments.minutes
    while time.monotonic() < deadline or len(own) < 4:
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        soak.episodes()
        soak.verdicts()
        own.append(me.memory_info().rss / 2**20)
        tree.append(tree_megabytes())
        progress = f"{own[-1]:.0f} MB, {tree[-1]:.0f} MB with workers, {me.num_fds()} descriptors"
        print(dict(soak.counts), progress, file=sys.stderr, flush=True)
    stop.set()
    killer.join()
    stop_workers()
    stop_sandboxes()
    gc.collect()

    left = me.children(recursive=True), me.num_fds() - descriptors, os.listdir(scratch)
    soak.expect(left == ([], 0, []), f"processes, descriptors and files left: {left}")
    for name, sizes in (("this process", own), ("with workers", tree)):
        quarters = [
            median(sizes[len(sizes) * i // 4 : len(sizes) * (i + 1) // 4]) for i in range(4)
        ]
        print(f"MB by quarter, {name}:", *map(round, quarters))
        soak.expect(quarters[3] <= GROWTH_ALLOWED * quarters[2], f"memory grows, {name}")
    with suppress(OSError):
        os.rmdir(scratch)
    print(dict(soak.counts), f"{len(soak.failures)} failures")
    return bool(soak.failures)


if __name__ == "__main__":
    sys.exit(main())
