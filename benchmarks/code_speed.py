"""CPU time to judge code: the verifier beside `python -c` and evalplus, which isolate nothing.

Each contender runs in a process of its own, and is charged for that process and all of its
descendants, the start of sandbox workers included. Rounds alternate between the contenders, and the
median round is shown. HumanEval is read from VERDICTGYM_DATA. evalplus is used if it is installed
(`pip install --no-deps evalplus`); it has no stdin mode.
"""

import json
import os
import resource
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from statistics import median

ROUNDS = 3
TESTS = 10
PROGRAM = "n = int(input())\nprint(sum(map(int, input().split())) * n)\n"
FUNCTION = "def weigh(n, xs):\n    return sum(xs) * n\n"
CASES = [(n, list(range(n, 3 * n))) for n in range(1, TESTS + 1)]
STDIN = [f"{n}\n{' '.join(map(str, xs))}\n" for n, xs in CASES]
RESULTS = [sum(xs) * n for n, xs in CASES]
TARGETS = {"stdin": 5, "calls": 15, "humaneval": 1.5}


def human_eval():
    path = Path(os.environ["VERDICTGYM_DATA"], "code/tasks/HumanEval.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


def ours(workload):
    from verdictgym import verify
    from verdictgym.sandbox import get_sandbox

    if workload == "humaneval":
        pairs = [
            (
                task["prompt"] + task["canonical_solution"],
                {
                    "tests": task["test"],
                    "entry_point": task["entry_point"],
                    "prompt": task["prompt"],
                },
            )
            for task in human_eval()
        ]
    elif workload == "stdin":
        pairs = [(PROGRAM, {"inputs": STDIN, "outputs": [f"{r}\n" for r in RESULTS]})] * 50
    else:
        pairs = [(FUNCTION, {"fn_name": "weigh", "inputs": CASES, "outputs": RESULTS})] * 150

    def judge(pairs):
        for code, reference in pairs:
            assert verify("code", f"```python\n{code}```", reference).correct
        get_sandbox().close()  # a worker's time is counted once it has been waited for

    judge(pairs[:1])
    return lambda: judge(pairs), len(pairs)


def python_c(workload):
    def run(code, stdin=""):
        command = [sys.executable, "-c", code]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)

    def judge():
        if workload == "humaneval":
            for task in human_eval():
                code = task["prompt"] + task["canonical_solution"]
                run(f"{code}\n{task['test']}\ncheck({task['entry_point']})")
            return
        for (n, xs), stdin, result in list(zip(CASES, STDIN, RESULTS, strict=True)) * 5:
            code = PROGRAM if workload == "stdin" else f"{FUNCTION}print(weigh({n}, {xs}))"
            assert run(code, stdin).stdout == f"{result}\n"

    return judge, 164 if workload == "humaneval" else 5


def evalplus(workload):
    from evalplus.eval import untrusted_check

    if workload == "calls":
        jobs = [(FUNCTION, CASES, "weigh", RESULTS)] * 100
    else:
        ending = "{prompt}{canonical_solution}\n{test}\nrun = lambda: check({entry_point}) or 1"
        jobs = [(ending.format(**task), [[]], "run", [1]) for task in human_eval()]

    def judge(jobs):
        for code, inputs, name, expected in jobs:
            times = [5.0] * len(inputs)
            assert untrusted_check("humaneval", code, inputs, name, expected, 0, times)[0] == "pass"

    judge(jobs[:1])
    return lambda: judge(jobs), len(jobs)


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(contender, workload):
    command = [sys.executable, "-P", __file__, contender, workload]
    return float(subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd="/").stdout)


def main():
    print(f"CPU ms a submission ({TESTS} tests each for stdin and calls), and our speed-up")
    print(
        f"{'':10}{'ours':>8}{'python -c':>11}{'ratio':>7}{'target':>8}{'evalplus':>10}{'ratio':>7}"
    )
    for workload, target in TARGETS.items():
        names = ["ours", "python_c"]
        names += ["evalplus"] * (workload != "stdin" and find_spec("evalplus") is not None)
        rounds = [[measure(name, workload) for name in names] for _ in range(ROUNDS)]
        mine, plain, *peer = map(median, zip(*rounds, strict=True))
        line = f"{workload:10}{mine:8.2f}{plain:11.2f}{plain / mine:7.1f}{target:8}"
        print(line + "".join(f"{one:10.2f}{one / mine:7.2f}" for one in peer), flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        work, submissions = globals()[sys.argv[1]](sys.argv[2])
        before = cpu_seconds()
        work()
        print((cpu_seconds() - before) / submissions * 1000)
