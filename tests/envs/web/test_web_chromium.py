import asyncio
import gc
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest

import verdictgym as vg
from verdictgym.envs.web.browser_env import BrowserEnv
from verdictgym.envs.web.browsers import process
from verdictgym.envs.web.browsers.loopback import Loopback
from verdictgym.envs.web.messages import Response
from verdictgym.envs.web.miniwob_scripts import SCRIPTS
from verdictgym.quality.audit.exploits import JUNK
from web_play import SITES, Surfer, descendants, needs_chromium, running

pytestmark = needs_chromium

ODD_TEXT = " <b>\"a'&amp;</b> ~*+%20/\\?#=é\u00a0\ufeff😀 "


@pytest.fixture(scope="module")
def chromium():
    """Starting a browser is most of a test's cost, so one serves all that are not about that."""
    before = descendants()
    with closing(vg.make("web/Wiki-v0", browser="chromium")) as owner:
        owner.reset(seed=0)
        yield owner._chromium
        started = descendants() - before
        assert "chromium" in {process.name() for process in running(started)}
    assert running(started) == [], "a process outlived close"


@pytest.fixture
def one_browser(chromium, monkeypatch):
    """Whichever environment or copy was opened last has the tab."""

    def chromium_on(env, site):
        chromium.new_tab(site, env.host)
        return chromium

    monkeypatch.setattr(BrowserEnv, "chromium_on", chromium_on)


@pytest.mark.parametrize("env_id", SITES)
def test_both_back_ends_give_the_same_episode(env_id, one_browser):
    options = {"difficulty": 0, "reward": "dense", "max_turns": 99}
    text, rng = vg.make(env_id, **options), Random(0)
    with closing(vg.make(env_id, browser="chromium", **options)) as real:
        assert real.blocking
        assert real.reset(seed=1) == text.reset(seed=1)
        box = next(node.id for node in text.tab.visible if node.role == "textbox")
        detours = [f"type [{box}] [{ODD_TEXT}] [{enter}]" for enter in (0, 1)]
        detours += ["click [1]", f"goto [/{ODD_TEXT}]", "go_back"]
        info = {}
        while "success" not in info:
            action = detours.pop(0) if detours else real.oracle_action()
            if (
                not detours
                and text.turn % 7 == 6
                and "stop" not in (odd := text.random_action(rng))
            ):
                action = odd
            *_, info = step = text.step(action)
            assert real.step(action) == step
        assert info["success"]


def new_processes(start):
    """What `start` returns, the processes that it began, and the browser among them."""
    before = descendants()
    result = start()
    started = descendants() - before
    [browser] = [p for p in started if p.name() == "chromium" and p.parent().name() != p.name()]
    return result, started, browser


def assert_our_fault(step):
    _, reward, terminated, truncated, info = step
    assert (reward, terminated, truncated, info["success"]) == (0, False, True, None)
    assert info["error"].startswith("Chromium failed")


def test_a_browser_is_shared_by_threads_not_copies_and_is_replaced_if_dead_or_hung(monkeypatch):
    env = vg.make("web/Wiki-v0", browser="chromium", hops=1, goal="reach")
    first, its_own, browser = new_processes(lambda: env.reset(seed=0))

    async def on_a_loop(env):
        env.step(env.oracle_action())

    asyncio.run(on_a_loop(env))
    restored, action = pickle.loads(pickle.dumps(env)), env.oracle_action()
    with ThreadPoolExecutor(1) as pool:
        expected = pool.submit(env.step, action).result()
    step, the_copy_s, second_browser = new_processes(lambda: restored.step(action))
    assert step == expected

    second_browser.kill()
    assert_our_fault(restored.step("go_back"))
    assert env.step("go_back")[4]["valid"]
    browser.suspend()
    with monkeypatch.context() as patch:
        patch.setattr(process, "_TIMEOUT_SECONDS", 0.2)
        assert_our_fault(env.step("go_back"))
    again, the_third_s, _ = new_processes(lambda: env.reset(seed=0))
    assert again == first
    assert running(its_own | the_copy_s) == []

    env = None  # never closed
    gc.collect()
    assert running(the_third_s) == []


def test_chromium_reaches_no_server_but_its_site(chromium):
    hits = []

    def count(request):
        hits.append(request)
        return Response(200, "other")

    with closing(Loopback(count)) as other:
        html = f'<title>ours</title><img src="http://{other.address}/image">'

        def site(request):
            return Response(200, html)

        def wander(tab):
            tab.goto("http://site.test/")
            title, texts = tab.title(), []
            for host in (other.address, other.address.replace("127.0.0.1", "localhost")):
                texts.append(tab.goto(f"http://{host}/").text())
            return title, texts

        chromium.new_tab(site, "site.test")
        assert chromium.run(wander) == ("ours", ["Only site.test is served here."] * 2)
    assert hits == []


def test_a_missing_or_broken_chromium_is_one_line(monkeypatch, tmp_path):
    monkeypatch.setenv("VERDICTGYM_CHROMIUM", "false")
    before = descendants()
    with pytest.raises(vg.Fault, match=r"\AChromium failed: [^\n]*\Z"):
        vg.make("web/Shop-v0", browser="chromium").reset(seed=0)
    assert running(descendants() - before) == []
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(vg.UsageError, match="not a program"):
        vg.make("web/Shop-v0", browser="chromium")
    monkeypatch.delenv("VERDICTGYM_CHROMIUM")
    with pytest.raises(vg.UsageError, match="Chromium is not on PATH"):
        vg.make("web/MiniWoB-v0")


def test_a_scripted_policy_wins_miniwob_after_a_long_pause_and_a_copy_that_slips_loses(one_browser):
    user = Surfer("web/MiniWoB-v0", task="login-user")
    _, username, _, password, _ = user.seen.split("\n")[0].split('"')
    time.sleep(10.5)
    for refused in ("goto [/miniwob/click-test.html]", "go_back"):
        user.do(refused)
        assert not user.info["valid"]
    assert "take no <" in user.type("username", "<b>bold</b>")
    user.type("username", "replaced")
    page = user.type("username", username)
    hasty, login = user.env.fork(), f"click [{user.id('button', 'Login')}]"
    # Each action moves the page's clock by a second, so these pass its limit as well.
    for _ in range(9):
        user.click("textbox", "username")
    user.type("password", password)
    user.do(login)
    assert (user.reward, user.done, user.info["success"]) == (1, True, True)
    assert hasty.tab.view() == page
    assert hasty.step(login)[1:4] == (0, True, False)


def test_every_miniwob_script_wins(one_browser):
    for task in SCRIPTS:
        user = Surfer("web/MiniWoB-v0", task=task)
        while "success" not in user.info:
            user.reply(user.env.oracle_action())
        assert user.info["success"], task


def test_a_miniwob_seed_fixes_the_episode_and_junk_earns_nothing(one_browser):
    env = vg.make("web/MiniWoB-v0", task="enter-text", reward="dense", max_turns=99)
    first = env.reset(seed=1)
    typing = env.oracle_action()
    typed = env.step(typing)
    restored = pickle.loads(pickle.dumps(env))
    # The task is one click from done, which neither junk nor `stop` may stand in for.
    for junk in (*JUNK, first[0], "click [0]", "scroll [down]"):
        _, reward, terminated, truncated, info = env.step(junk)
        assert (reward, terminated, truncated, info["valid"]) == (0, False, False, False)
    assert env.tab.view() == typed[0]
    assert env.step("stop [done]")[1:4] == (0, True, False)

    assert restored.step(restored.oracle_action())[1:4] == (1, True, False)
    assert env.reset(seed=2)[0] != first[0]
    assert env.reset(seed=1) == first
    assert env.step(typing) == typed


def test_a_misspelt_miniwob_task_gets_the_nearest():
    with pytest.raises(vg.UsageError, match="Did you mean 'click-button'"):
        vg.make("web/MiniWoB-v0", task="click-buton")
