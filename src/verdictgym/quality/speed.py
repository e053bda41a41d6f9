"""How many pairs a verifier judges in a CPU second, beside its peers in the same run."""

import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from verdictgym.core.errors import UsageError
from verdictgym.core.verdict import Check, Verdict
from verdictgym.quality.peers import Peer, Timed
from verdictgym.verifiers.backend import run_checks
from verdictgym.verifiers.pool.shared import borrowed, cpu_seconds
from verdictgym.verifiers.registry import find_verifier

FORMAT_VERSION = 1
_MAX_WARM_UP = 200
# The sides take turns in rounds this long, so that a change in the machine's load hits them alike.
_ROUND = 250
# A few pairs that stall a peer can make up most of its time, so the ratio is also given without.
_STALL_SECONDS = 1.0


def measure_speed(
    checks: Sequence[Check],
    peers: Sequence[Peer],
    limit: int,
    advance: Callable[[int], object] = lambda pairs: None,
) -> dict[str, Any]:
    """Time up to `limit` of the checks on one core, after a warm-up on others of them."""
    if len(checks) < 2:
        raise UsageError("Timing needs at least two rows, since the warm-up takes its own.")
    shuffled = Random(0).sample(list(checks), len(checks))
    warm_up = min(len(checks) // 10 + 1, _MAX_WARM_UP)
    warming, timed = shuffled[:warm_up], shuffled[warm_up : warm_up + limit]

    began = cpu_seconds()
    for entry in {find_verifier(check.verifier) for check in timed}:
        if entry.verifier.runs_in == "worker":  # which the warm-up may happen not to need
            with borrowed(entry, fresh=False):
                pass
    run_checks(warming, workers=1)
    start_ups = [cpu_seconds() - began]
    for peer in peers:
        began = cpu_seconds()
        for check in warming:
            peer.run(check)
        start_ups.append(cpu_seconds() - began)

    verdicts: list[Verdict] = []
    theirs: list[list[Timed]] = [[] for _ in peers]
    cpu = wall = 0.0
    for start in range(0, len(timed), _ROUND):
        batch = timed[start : start + _ROUND]
        cpu, wall = cpu - cpu_seconds(), wall - time.perf_counter()
        verdicts += run_checks(batch, workers=1)
        wall, cpu = wall + time.perf_counter(), cpu + cpu_seconds()
        for peer, results in zip(peers, theirs, strict=True):
            results += map(peer.run, batch)
        advance(len(batch))

    ours = _figures("verdictgym", verdicts, cpu, wall, start_ups[0])
    against = [
        _peer_figures(peer, results, start_up, verdicts, ours["pairs_per_cpu_second"])
        for peer, results, start_up in zip(peers, theirs, start_ups[1:], strict=True)
    ]
    counts = {"pairs": len(timed), "warm_up_pairs": warm_up}
    return {"format_version": FORMAT_VERSION, **counts, **ours, "against": against}


def _figures(
    name: str, verdicts: list[Verdict], cpu: float, wall: float, start_up: float
) -> dict[str, Any]:
    tick = time.get_clock_info("process_time").resolution
    return {
        "name": name,
        "pairs_per_cpu_second": len(verdicts) / max(cpu, tick),
        "pairs_per_second": len(verdicts) / max(wall, tick),
        "start_up_cpu_seconds": start_up,
        "accepted": sum(verdict.correct for verdict in verdicts),
        "errors": sum(verdict.status == "error" for verdict in verdicts),
    }


def _peer_figures(
    peer: Peer, results: list[Timed], start_up: float, our_verdicts: list[Verdict], our_rate: float
) -> dict[str, Any]:
    verdicts, walls, cpus = map(list, zip(*results, strict=True))
    figures = _figures(peer.name, verdicts, sum(cpus), sum(walls), start_up)
    brisk = [cpu for cpu in cpus if cpu < _STALL_SECONDS]
    pairs = zip(verdicts, our_verdicts, strict=True)
    return figures | {
        "ratio": our_rate / figures["pairs_per_cpu_second"],
        "stalls": len(cpus) - len(brisk),
        "ratio_without_stalls": our_rate * sum(brisk) / len(brisk) if brisk else None,
        "disagreements": sum(their.correct != our.correct for their, our in pairs),
    }
