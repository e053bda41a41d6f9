"""Verifiers and environments for `--load`. Most wait until a test lets them go."""

import time
from pathlib import Path

import numpy as np

import verdictgym as vg
from verdictgym.verifiers.spec import Verifier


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


class Quick(vg.Env):
    """It claims never to wait, as most games do, yet waits in its move and again in its check."""

    def start(self, rng):
        return "Name a gate."

    def play(self, move):
        gated("", move + ".move")
        return vg.Check("gated-here", "", move + ".check")


class Odd(vg.Env):
    def start(self, rng):
        return "Say anything."

    def play(self, move):
        return vg.Outcome.won("Done.")

    def extra_info(self):
        return {(0, 1): "a key that JSON lacks"} if self.turn else {"cells": np.arange(2)}


def echo(response, reference, **options):
    return vg.Verdict("incorrect", np.float32(0.5), response, repr(reference))


vg.register_verifier("gated", gated)
vg.register_verifier("gated-here", Verifier(gated, runs_in="caller"))
vg.register_verifier("echo", Verifier(echo, runs_in="caller"))
vg.register("test/Quick-v0", Quick)
vg.register("test/Odd-v0", Odd)
vg.register("test/Gated-v0", Gated)
