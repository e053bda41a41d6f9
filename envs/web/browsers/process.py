"""A Chromium process that can reach one site and nothing else."""

import os
import shutil
import signal
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from verdictgym.core.errors import Fault, UsageError
from verdictgym.core.loading import require_extra
from verdictgym.envs.web.browsers.loopback import Loopback
from verdictgym.envs.web.messages import Application, Response

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

_SETTING = "VERDICTGYM_CHROMIUM"
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# This list replaces Playwright's own. The first group would call home or try HTTPS; the second
# draws a window that nobody sees, and doubles the cost of a step.
_FEATURES_OFF = (
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,OptimizationHints,NetworkTimeServiceQuerying,"
    "MediaRouter,PreconnectToSearch,AimEnabled,LensOverlay,AutofillServerCommunication,"
    "PaintHolding,RenderDocument,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess"
)
_FLAGS = (
    f"--disable-features={_FEATURES_OFF}",
    "--disable-software-rasterizer",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Every request goes to the site's server, loopback ones too, and no name resolves.
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Only a backstop against a hung browser, so it is long enough for a very busy machine.
_TIMEOUT_SECONDS = 120

_T = TypeVar("_T")
_Job = tuple[Callable[["Browser"], Any], Future[Any]]


def find_chromium() -> str:
    """The program's path. It is never an option, since a server takes options from its clients."""
    require_extra("playwright", "browser")
    if setting := os.environ.get(_SETTING):
        if found := shutil.which(setting):
            return found
        raise UsageError(f"{_SETTING} is {setting!r}, which is not a program. Correct or unset it.")
    for name in _PROGRAMS:
        if found := shutil.which(name):
            return found
    raise UsageError(f"Chromium is not on PATH. Install it, or set {_SETTING} to its path.")


class Chromium:
    """One browser with one tab, on one site.

    Playwright is tied to the thread that started it and refuses one with an event loop, so it
    gets a thread of its own, and `run` may be called from any other.
    """

    _tab: "Page | None" = None
    _browser_pid: int | None = None

    def __init__(self) -> None:
        program = find_chromium()
        self._server = Loopback(lambda request: Response(404))
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        arguments = program, self._server.address, self._jobs
        thread = threading.Thread(target=_drive, args=arguments, name="chromium", daemon=True)
        thread.start()
        self._pid = os.getpid()
        self._stop = weakref.finalize(self, _stop, self._pid, thread, self._jobs, self._server)
        self._browser_pid = self._call(_process_id)

    @property
    def alive(self) -> bool:
        # A child of os.fork has none of our threads.
        return self._stop.alive and self._pid == os.getpid()

    def new_tab(self, site: Application, host: str) -> None:
        """Start afresh with `site` at `host`, and no cookies, storage or history."""

        def replace(browser: "Browser") -> "Page":
            for context in browser.contexts:
                context.close()
            self._server.site, self._server.host = site, host
            context = browser.new_context(locale="en-US", timezone_id="UTC", accept_downloads=False)
            context.set_default_timeout(_TIMEOUT_SECONDS * 1000)
            return context.new_page()

        self._tab = self._call(replace)

    def run(self, job: Callable[["Page"], _T]) -> _T:
        tab = self._tab
        assert tab is not None
        return self._call(lambda _: job(tab))

    def close(self) -> None:
        self._stop()

    def _call(self, job: Callable[["Browser"], _T]) -> _T:
        if not self.alive:
            raise Fault("Chromium is no longer running.")
        result: Future[_T] = Future()
        self._jobs.put((job, result))
        # Some of Playwright's calls have no time limit, and return only when the browser is gone.
        if not wait([result], 2 * _TIMEOUT_SECONDS).done and self._browser_pid:
            with suppress(ProcessLookupError):
                os.kill(self._browser_pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        if error := result.exception():
            # Its state is unknown now, so the next episode gets a new process.
            self.close()
            summary = str(error).partition("\n")[0]
            raise Fault(f"Chromium failed: {summary}") from error
        self._server.check()
        return result.result()


def _process_id(browser: "Browser") -> int:
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return next(int(one["id"]) for one in processes if one["type"] == "browser")


def _drive(program: str, proxy: str, jobs: "SimpleQueue[_Job | None]") -> None:
    playwright = browser = None
    while item := jobs.get():
        try:
            from playwright.sync_api import sync_playwright

            playwright = playwright or sync_playwright().start()
            browser = browser or playwright.chromium.launch(
                executable_path=program,
                args=[*_FLAGS, f"--proxy-server=http://{proxy}"],
                timeout=_TIMEOUT_SECONDS * 1000,
            )
            item[1].set_result(item[0](browser))
        except Exception as error:
            item[1].set_exception(error)
    with suppress(Exception):  # it may have crashed already
        if browser:
            browser.close()
    if playwright:
        playwright.stop()


def _stop(
    pid: int, thread: threading.Thread, jobs: "SimpleQueue[_Job | None]", server: Loopback
) -> None:
    if os.getpid() == pid:
        jobs.put(None)
        if thread is not threading.current_thread():
            thread.join()
        server.close()
