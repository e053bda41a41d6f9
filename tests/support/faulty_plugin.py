"""Environments in which our machinery fails. Importing this registers nothing."""

import verdictgym as vg

FAULTY = "test/Faulty-v0"


class Faulty(vg.Env):
    """Its last turn pays for the move 1, and fails on 3. `broken` makes `reset` fail."""

    closed = 0

    def __init__(self, *, broken: bool = False, **common):
        super().__init__(**common)
        self.broken = broken

    def start(self, rng):
        if self.broken:
            raise OSError("the disk is gone")
        return "Say 1."

    def play(self, move):
        if self.turn < self.max_turns:
            return vg.Outcome.going("Again.")
        if move == "3":
            raise OSError("the sandbox is gone")
        return vg.Outcome.won("Yes.") if move == "1" else vg.Outcome.lost("No.")

    def close(self):
        Faulty.closed += 1


def register():
    vg.register(FAULTY, Faulty)
