from random import Random
from typing import Any

from verdictgym.core.errors import UsageError, unknown
from verdictgym.core.outcome import Outcome
from verdictgym.envs.web.browser_env import BrowserEnv
from verdictgym.envs.web.browsers.miniwob import MiniWoBBrowser, page_files, serve_pages
from verdictgym.envs.web.browsers.process import find_chromium
from verdictgym.envs.web.miniwob_scripts import SCRIPTS

# The pages add up their scores in floating point.
_FULL_MARKS = 1 - 1e-9


class MiniWoB(BrowserEnv):
    """The `miniwob` package's tasks in Chromium, through the text interface and with no time limit.

    Options:
        task: the task's name in the package, such as `email-inbox`. By default the seed picks one
            of the twelve that have an oracle. `difficulty` has no effect.

    Rewards:
        1 when the page ends the task with a raw reward of 1. Dense: `partial`, a raw reward
        between 0 and 1, which some pages give for work that is partly right.
    """

    host = "miniwob.test"
    default_turns = 30

    def __init__(self, *, task: str | None = None, **common: Any) -> None:
        super().__init__(**common)
        names = [path.stem for url, path in page_files().items() if url.startswith("/miniwob/")]
        if task is not None and task not in names:
            raise unknown("MiniWoB task", task, names)
        find_chromium()
        self.fixed_task = task

    def start(self, rng: Random) -> str:
        self.task = self.fixed_task or rng.choice(list(SCRIPTS))
        self.page_seed = rng.getrandbits(48)
        return self._open().instruction

    def open_browser(self) -> MiniWoBBrowser:
        return MiniWoBBrowser(self.chromium_on(serve_pages), self.host, self.task, self.page_seed)

    def acted(self) -> Outcome:
        raw = self._open().raw_reward
        if raw is None:
            return Outcome.going(self.tab.view())
        if raw >= _FULL_MARKS:
            return Outcome.won("The task is done.")
        return Outcome.lost("The page ended the task as not done.", partial=max(raw, 0.0))

    def stopped(self, answer: str) -> Outcome:
        return Outcome.lost("You stopped before the page ended the task.")

    def oracle_move(self) -> str:
        if self.task not in SCRIPTS:
            raise UsageError(f"{self.task} has no oracle. These have one: {', '.join(SCRIPTS)}.")
        return SCRIPTS[self.task](self._open().instruction, self._open().page.nodes)

    def _open(self) -> MiniWoBBrowser:
        browser = self.tab.browser
        assert isinstance(browser, MiniWoBBrowser)
        return browser
