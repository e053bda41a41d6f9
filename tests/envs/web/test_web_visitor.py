import os
import re
import subprocess
import sys
from pathlib import Path

import httpx

import verdictgym as vg
from verdictgym.envs.web.sites.wiki import article_url
from verdictgym.envs.web.visitor import open_to_visitor


def test_a_person_does_the_task_over_http_and_the_command_reports_it(tmp_path):
    env = vg.make("web/Wiki-v0", goal="reach")
    env.reset(seed=4)
    command = [Path(sys.executable).with_name("verdictgym"), "play", "web/Wiki-v0", "--open"]
    with subprocess.Popen(
        [*command, "--seed", "4", "-o", "goal=reach"],
        cwd=tmp_path,
        env={**os.environ, "BROWSER": "true"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as play:
        try:
            address = next(found[0] for line in play.stdout if (found := re.search("http.*", line)))
            with httpx.Client(base_url=address, trust_env=False) as browser:
                assert "and stop while it is open." in browser.get("/").text
                browser.get(article_url(env.task.trails[0].titles[-1]))
                browser.get("/favicon.ico")
                assert "<h1>Success</h1>" in browser.post("/finish").text
            assert play.stdout.read().endswith("Success on turn 1. Reward: 1\n")
            assert play.wait() == 0
        finally:
            play.kill()


def test_the_served_site_keeps_sessions_apart_and_refuses_other_origins():
    env = vg.make("web/Admin-v0")
    env.reset(seed=0)
    account = {"username": env.task.username, "password": env.task.password}
    with open_to_visitor(env) as (address, ending):
        one, two = (httpx.Client(base_url=address, trust_env=False) for _ in range(2))
        with one, two:
            assert one.post("/login", data=account).headers["Location"] == "/"
            assert one.get("/customers").status_code == 200
            assert two.get("/customers").headers["Location"] == "/login"
            assert one.get("/", headers={"Host": "other.test"}).status_code == 403
            assert one.post("/finish", headers={"Origin": "http://other.test"}).status_code == 403
            assert not ending.done()
            assert "No success" in one.post("/finish").text
        assert ending.result()[1:3] == (0, True)


def test_only_a_site_can_be_opened(cli):
    env_id = "games/GuessNumber-v0"
    done = cli("play", env_id, "--seed", "0", "--open")
    assert done.returncode == 2
    assert done.stderr == f"error: {env_id} has no site to open. Drop --open, or try web/Shop-v0.\n"
