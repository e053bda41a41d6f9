"""The base of the environments that are played on a generated site."""

from typing import Any, Generic, Literal, TypeVar

from verdictgym.core.outcome import Outcome
from verdictgym.core.verdict import Check
from verdictgym.envs.web.browser_env import BrowserEnv
from verdictgym.envs.web.browsers.chromium import ChromiumBrowser
from verdictgym.envs.web.browsers.page import Browser
from verdictgym.envs.web.browsers.process import find_chromium
from verdictgym.envs.web.browsers.text import TextBrowser
from verdictgym.envs.web.sites.site import Site

_S = TypeVar("_S", bound=Site)


class SiteEnv(BrowserEnv, Generic[_S]):
    """A subclass sets `goal` in `start`, and writes `new_site`, `shortfall` and `progress`."""

    #: The task, as the policy is told it.
    goal: str
    #: Whether `stop` must carry an answer.
    wants_answer = False

    _site: _S

    def __init__(self, *, browser: Literal["text", "chromium"] = "text", **common: Any) -> None:
        super().__init__(**common)
        self.in_chromium = browser == "chromium"
        self._paid = 0.0
        if self.in_chromium:
            find_chromium()

    def new_site(self) -> _S:
        """The site as the task starts."""
        raise NotImplementedError

    def shortfall(self) -> str | None:
        """How the site's state differs from what the task asks for, if it does."""
        raise NotImplementedError

    def progress(self) -> float:
        """The share of the task that is done, from 0 at its start to 1."""
        raise NotImplementedError

    @property
    def site(self) -> _S:
        _ = self.tab  # a copy of a Chromium episode has to replay it first
        return self._site

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        self._paid = 0.0
        return super().reset(seed=seed, options=options)

    def open_browser(self) -> Browser:
        site = self._site = self.new_site()
        browser: Browser
        if self.in_chromium:
            browser = ChromiumBrowser(self.chromium_on(site), self.host)
        else:
            browser = TextBrowser(site)
        browser.goto("/")
        return browser

    def acted(self) -> Outcome:
        if not self.dense:
            return Outcome.going(self.tab.view())
        before, self._paid = self._paid, self.progress()
        return Outcome.going(self.tab.view(), progress=self._paid - before)

    def stopped(self, answer: str) -> Outcome | Check:
        shortfall = self.shortfall()
        return Outcome.lost(shortfall) if shortfall else Outcome.won("The task is done.")

    def problem_key(self) -> object:
        return self.goal
