"""How often a verifier agrees with the labels, and where it does not."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from os.path import basename
from typing import Any, NamedTuple

from verdictgym.core.verdict import Verdict
from verdictgym.quality.cases import Case
from verdictgym.quality.peers import Peer
from verdictgym.report.statistics import wilson_interval
from verdictgym.verifiers.backend import run_check
from verdictgym.verifiers.registry import find_verifier

FORMAT_VERSION = 1


class Result(NamedTuple):
    case: Case
    verdict: Verdict
    seconds: float

    @property
    def miss(self) -> str | None:
        """How the verdict is wrong. An error is no judgement, so it is wrong under either label."""
        if self.verdict.status == "error":
            return "error"
        if self.verdict.correct == self.case.label:
            return None
        return "false_accept" if self.verdict.correct else "false_reject"


def measure_accuracy(
    cases: Sequence[Case], peers: Sequence[Peer] = (), advance: Callable[[], object] = lambda: None
) -> dict[str, Any]:
    """The report on our verifiers, with one of the same shape for each peer under `against`.

    `advance` is called after each verdict.
    """
    ours = _summary("verdictgym", _our_results(cases, advance))
    against = [_summary(peer.name, _peer_results(peer, cases, advance)) for peer in peers]
    return {"format_version": FORMAT_VERSION, **ours, "against": against}


def _our_results(cases: Sequence[Case], advance: Callable[[], object]) -> list[Result]:
    def run(case: Case) -> Result:
        began = time.perf_counter()
        verdict = run_check(case.check)
        seconds = time.perf_counter() - began
        advance()
        return Result(case, verdict, seconds)

    by_verifier = defaultdict(list)
    for case in cases:
        by_verifier[case.check.verifier].append(case)
    results: list[Result] = []
    for name, own in by_verifier.items():
        verifier = find_verifier(name).verifier
        if verifier.runs_in == "thread" and verifier.threads:
            with ThreadPoolExecutor(verifier.threads) as threads:
                results += threads.map(run, own)
        else:
            run_check(own[-1].check)  # keeps imports and start-up out of the latencies
            results += map(run, own)
    return results


def _peer_results(peer: Peer, cases: Sequence[Case], advance: Callable[[], object]) -> list[Result]:
    results = []
    for case in cases:
        if peer.takes(case.check):
            verdict, seconds, _ = peer.run(case.check)
            results.append(Result(case, verdict, seconds))
        advance()
    return results


def _summary(name: str, results: list[Result]) -> dict[str, Any]:
    files = {result.case.file for result in results}
    label = basename if len(set(map(basename, files))) == len(files) else str
    return {
        "name": name,
        **_figures(results),
        "by_verifier": _grouped(results, lambda case: case.check.verifier),
        "by_file": _grouped(results, lambda case: label(case.file)),
        "by_category": _grouped(
            results, lambda case: f"{case.check.verifier}: {case.category or 'no category'}"
        ),
        "misses": [_miss(result) for result in results if result.miss],
    }


def _grouped(results: list[Result], key: Callable[[Case], str]) -> dict[str, Any]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result.case)].append(result)
    return {name: _figures(groups[name]) for name in sorted(groups)}


def _figures(results: list[Result]) -> dict[str, Any]:
    misses = [result.miss for result in results]
    right = sum(result.case.label for result in results)
    accepts, rejects = misses.count("false_accept"), misses.count("false_reject")
    milliseconds = sorted(1000 * result.seconds for result in results)
    return {
        "cases": len(results),
        **_share("accuracy", "accuracy_interval", misses.count(None), len(results)),
        "false_accepts": accepts,
        **_share("false_accept_rate", "false_accept_interval", accepts, len(results) - right),
        "false_rejects": rejects,
        **_share("false_reject_rate", "false_reject_interval", rejects, right),
        "errors": misses.count("error"),
        "latency_ms": {f"p{rank}": _percentile(milliseconds, rank) for rank in (50, 90, 99)},
    }


def _share(name: str, interval_name: str, count: int, total: int) -> dict[str, Any]:
    if not total:
        return {name: None, interval_name: None}
    return {name: count / total, interval_name: list(wilson_interval(count, total))}


def _percentile(ordered: list[float], rank: int) -> float | None:
    return round(ordered[math.ceil(rank * len(ordered) / 100) - 1], 4) if ordered else None


def _miss(result: Result) -> dict[str, Any]:
    case, check = result.case, result.case.check
    return {
        "id": case.id,
        "kind": result.miss,
        "file": case.file,
        "verifier": check.verifier,
        "category": case.category,
        "label": case.label,
        "reference": check.reference,
        "response": check.response,
        "verdict": result.verdict.to_dict(),
    }
