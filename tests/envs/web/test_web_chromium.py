import asyncio
import gc
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest

import verdictgym as vg
from verdictgym.envs.web.browsers import process
from verdictgym.envs.web.browsers.loopback import Loopback
from verdictgym.envs.web.messages import Response
from verdictgym.envs.web.miniwob_scripts import SCRIPTS
from web_play import SITES, Surfer, descendants, needs_chromium, running

pytestmark = needs_chromium

ODD_TEXT = " <b>\"a'&amp;</b> ~*+%20/\\?#=é\u00a0\ufeff😀 "


@pytest.mark.parametrize("env_id", SITES)
def test_both_back_ends_give_the_same_episode(env_id):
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


def test_a_real_episode_moves_between_threads_and_copies_and_leaves_no_process():
    before = descendants()
    user = Surfer("web/Wiki-v0", browser="chromium", hops=1, goal="reach")

    async def on_a_loop():
        user.reply(user.env.oracle_action())

    asyncio.run(on_a_loop())
    fork, restored = user.env.fork(), pickle.loads(pickle.dumps(user.env))
    action = user.env.oracle_action()
    with ThreadPoolExecutor(1) as pool:
        seen = pool.submit(user.reply, action).result()
    assert restored.step(action)[0] == seen
    assert fork.step("stop []")[1] == 0
    assert user.wins()

    started = descendants() - before
    assert sum(process.name() == "chromium" for process in running(started)) >= 3
    user.env.close()
    fork.close()
    del restored  # never closed
    gc.collect()
    assert running(started) == []


@pytest.mark.parametrize("mishap", ["kill", "suspend"])
def test_a_dead_or_hung_browser_is_our_fault_and_the_next_episode_starts_another(
    mishap, monkeypatch
):
    before = descendants()
    with closing(vg.make("web/Wiki-v0", browser="chromium")) as env:
        first = env.reset(seed=0)
        started = descendants() - before
        [browser] = [p for p in started if p.name() == "chromium" and p.parent().name() != p.name()]
        getattr(browser, mishap)()
        with monkeypatch.context() as patch:
            patch.setattr(process, "_TIMEOUT_SECONDS", 0.2)
            _, reward, terminated, truncated, info = env.step("click [1]")
        assert (reward, terminated, truncated, info["success"]) == (0, False, True, None)
        assert info["error"].startswith("Chromium failed")
        assert env.reset(seed=0) == first
        assert running(started) == []


def test_chromium_reaches_no_server_but_its_site():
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

        with closing(process.Chromium(site, "site.test")) as chromium:
            chromium.new_tab(site)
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


def test_a_scripted_policy_wins_miniwob_after_a_long_pause_and_a_slip_loses():
    user = Surfer("web/MiniWoB-v0", task="login-user")
    with closing(user.env):
        _, username, _, password, _ = user.seen.split("\n")[0].split('"')
        time.sleep(10.5)
        for refused in ("goto [/miniwob/click-test.html]", "go_back"):
            user.do(refused)
            assert not user.info["valid"]
        assert "take no <" in user.type("username", "<b>bold</b>")
        # Each action moves the page's clock by a second, so these pass its limit as well.
        for _ in range(9):
            user.click("textbox", "username")
        user.type("username", "replaced")
        user.type("username", username)
        with closing(user.env.fork()) as hasty:
            assert hasty.step(f"click [{user.id('button', 'Login')}]")[1:4] == (0, True, False)
        user.type("password", password)
        user.click("button", "Login")
        assert (user.reward, user.done, user.info["success"]) == (1, True, True)


def test_every_miniwob_script_wins():
    with closing(vg.make("web/MiniWoB-v0")) as env:
        for task in SCRIPTS:
            env.fixed_task = task  # one browser for them all
            _, info = env.reset(seed=0)
            while "success" not in info:
                *_, info = env.step(env.oracle_action())
            assert info["success"], task


def test_a_misspelt_miniwob_task_gets_the_nearest():
    with pytest.raises(vg.UsageError, match="Did you mean 'click-button'"):
        vg.make("web/MiniWoB-v0", task="click-buton")
