"""Plays web environments from their observations alone, as a policy would."""

import re
import shutil
from importlib.util import find_spec

import psutil
import pytest

import verdictgym as vg

SITES = ["web/Shop-v0", "web/Wiki-v0", "web/Admin-v0"]

needs_chromium = pytest.mark.skipif(
    not (shutil.which("chromium") and find_spec("playwright") and find_spec("miniwob")),
    reason="needs Chromium on PATH and the 'browser' extra",
)


class Surfer:
    def __init__(self, env_id, seed=0, **options):
        self.env = vg.make(env_id, **{"max_turns": 500, **options})
        self.seen, self.info = self.env.reset(seed=seed)

    def reply(self, reply):
        self.seen, self.reward, self.done, truncated, self.info = self.env.step(reply)
        assert not truncated, self.info["error"]
        return self.seen

    def do(self, action):
        return self.reply(f"<answer>{action}</answer>")

    def id(self, role, name):
        return re.search(rf"\[(\d+)\] {role} '{re.escape(name)}", self.seen)[1]

    def click(self, role, name):
        return self.do(f"click [{self.id(role, name)}]")

    def pick(self, role, name):
        """Click the element with just this name, where others begin with it."""
        return self.click(role, f"{name}'")

    def type(self, name, text, enter=0):
        return self.do(f"type [{self.id('textbox', name)}] [{text}] [{enter}]")

    def follow_oracle(self):
        """Do all that the oracle would, short of stopping."""
        while "stop [" not in (reply := self.env.oracle_action()):
            self.reply(reply)

    def wins(self, answer=""):
        self.do(f"stop [{answer}]")
        assert self.done
        assert self.reward == self.info["success"]
        return self.info["success"]


def descendants():
    return set(psutil.Process().children(recursive=True))


def running(processes):
    alive = []
    for process in processes:
        try:
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
        except psutil.NoSuchProcess:
            pass
    return alive
