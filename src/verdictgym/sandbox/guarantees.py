"""What a given isolation does and does not promise, in words."""

from verdictgym.sandbox.base import Isolation


def guarantees(isolation: Isolation) -> dict[str, str]:
    layers = {
        "container": isolation.container,
        "namespaces": isolation.namespaces,
        f"Landlock {isolation.landlock}": bool(isolation.landlock),
        "seccomp": isolation.seccomp,
    }
    found = {"layers": ", ".join(name for name, held in layers.items() if held) or "none"}
    if isolation.refusal:
        found["refused"] = f"namespaces ({isolation.refusal}); Docker would give full isolation"
    if isolation.namespaces or isolation.container:
        return found | {
            "files": "the host's are out of sight; Python and system libraries are read-only",
            "network": "none",
            "processes": "the host's are out of sight; their number is limited by the kernel",
            "disk": "a file system of limited size",
            "memory": "limited for each process, and measured over the whole job",
        }
    if isolation.holds:
        return found | {
            "files": "the host's cannot be opened or changed, but a known path's size can be seen",
            "network": "none",
            "processes": "the host's cannot be signalled; code can start threads but no processes",
            "disk": "a temporary folder that is measured, so the limit can be passed briefly",
            "memory": "limited for each process, and measured over the whole job",
        }
    return found | {"warning": "NOT ISOLATED: code can do whatever the worker's user can"}
