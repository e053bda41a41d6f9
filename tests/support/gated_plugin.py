"""A verifier and an environment that wait until a test lets them go, for `--load`."""

import time
from pathlib import Path

import verdictgym as vg


def gated(response, reference):
    Path(reference + ".entered").touch()
    deadline = time.monotonic() + 60
    while not Path(reference).exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return True


class Gated(vg.Env):
    blocking = True

    def start(self, rng):
        return "Name a gate."

    def play(self, move):
        if move == "break":
            raise vg.Fault("The gate broke.")
        gated("", move)
        return vg.Outcome.won("Through.")


vg.register_verifier("gated", gated)
vg.register("test/Gated-v0", Gated)
