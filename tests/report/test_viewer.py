import json
import shutil
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from rollout_envs import GUESS, guess_rows
from verdictgym import Fault, UsageError
from verdictgym.cli import main
from verdictgym.report.evaluation import evaluate
from verdictgym.report.viewer import write_viewer
from verdictgym.rollout import OraclePolicy, read_trajectories, run_episodes

VERSION_1 = Path(__file__).with_name("eval_run_v1")
MARKUP = (
    '\n</pre></script><script>window.ran = 1</script><img src=x onerror="window.ran = 1">{{ 7 }}'
)


@pytest.fixture
def run(tmp_path):
    """Two wins, three losses by markup and one error."""
    script = iter(["1", MARKUP, "1", MARKUP + "\0\ud800", MARKUP, None])

    def policy(request):
        if (reply := next(script)) is None:
            raise Fault(MARKUP)
        return reply

    options = {"low": 1, "high": 1}
    settings = {"episodes": 3, "samples": 2, "concurrency": 1, "policy_name": MARKUP}
    evaluate(GUESS, policy, tmp_path, options=options, **settings)
    return tmp_path


def parsed(folder, **keywords):
    return LexborHTMLParser(write_viewer(folder, **keywords).read_text(encoding="utf-8"))


def texts(page, selector):
    return [node.text() for node in page.css(selector)]


def test_in_a_browser_text_stays_text_and_episodes_can_be_filtered_and_read(run):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = driver.chromium.launch(executable_path=chromium, args=arguments).new_page()
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", events.append)
        page.goto(address := write_viewer(run).as_uri())
        visible = page.locator(".episode:visible")
        assert visible.count() == 6
        page.select_option("#result", "success")
        assert visible.count() == 2 and page.inner_text("#count") == "2 of 6"
        page.select_option("#result", "")
        page.fill("#search", "ONERROR")
        assert visible.count() == 4
        page.check("#invalid")
        assert visible.count() == 3
        visible.first.locator("summary").click()
        assert visible.first.locator(".reply pre").inner_text() == MARKUP
        assert "The turns ran out." in visible.first.inner_text()
        assert page.evaluate("window.ran") is None and events == [address]


def test_markup_is_escaped_even_without_the_pages_security_policy(run):
    page = parsed(run)
    assert len(page.css("script")) == 1 and not page.css("img")
    assert texts(page, ".reply pre")[3] == MARKUP + "\ufffd\ufffd"
    assert texts(page, "#summary td")[:4] == [GUESS, "6", "1", "40.0%"]


def test_a_capped_page_keeps_each_kind_of_result_and_the_whole_runs_figures(run):
    page = parsed(run, episodes=3)
    results = [node.attributes["data-result"] for node in page.css(".episode")]
    assert sorted(results) == ["error", "failure", "success"]
    assert texts(page, "#summary td")[1] == "6"


def test_a_huge_reply_is_shown_by_its_ends(tmp_path):
    evaluate(
        GUESS, lambda _: "a" + "x" * 10**6 + "z", tmp_path, options={"max_turns": 1}, episodes=1
    )
    [reply] = texts(parsed(tmp_path), ".reply pre")
    assert reply[0] + reply[-1] == "az" and "980,002 characters are left out" in reply


def test_an_unfinished_run_is_shown_so_far(run):
    (run / "summary.json").unlink()
    path = run / "trajectories.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    page = parsed(run)
    assert len(page.css(".episode")) == 5 and "has not finished" in page.text()


def test_a_training_run_has_its_curves_stages_and_samples(tmp_path):
    with (tmp_path / "metrics.jsonl").open("w") as file:
        for step in range(1000):
            line = {"format_version": 1, "step": step, "lr": 1e-3, "success_rate": step / 999}
            line |= {"loss": float("nan") if step % 2 else -step, "note": "text"}
            print(json.dumps(line), file=file)
    stages = {"before": {"success_rate": 0.25}, "after": {"success_rate": 0.75}}
    (tmp_path / "summary.json").write_text(json.dumps({"format_version": 1, "seed": 4, **stages}))
    [sample] = run_episodes(guess_rows(1), OraclePolicy())
    (tmp_path / "trajectories.jsonl").write_text(json.dumps(sample.to_dict() | {"step": 9}))
    page = parsed(tmp_path)
    assert texts(page, "figcaption b") == ["success_rate", "loss"]
    assert "The same at every step: lr 0.001." in page.text()
    points = page.css_first("polyline").attributes["points"].split()
    heights = [float(point.split(",")[1]) for point in points]
    assert 100 < len(points) <= 150 and heights == sorted(set(heights), reverse=True)
    assert texts(page, "#summary td") == ["before", "0.25", "after", "0.75"]
    assert "step 9" in page.css_first(".episode summary").text()


def test_mistakes_are_refused_and_overwrite_nothing(run):
    with pytest.raises(UsageError, match="holds no run"):
        write_viewer(run / "nowhere")
    with pytest.raises(UsageError, match=r"ends in \.html"):
        write_viewer(run, run / "summary.json")


def test_a_run_in_format_version_1_always_opens(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(VERSION_1, tmp_path / "run"))
    assert [one.success for one in read_trajectories(".")] == [False, False, True, False]
    assert texts(parsed("."), "#summary td")[:4] == [GUESS, "4", "0", "25.0%"]
    assert main(["replay", "."]) == 0
    settings = "--policy random --episodes 2 --samples 2 -o difficulty=0 -o reward=dense"
    assert main(["eval", GUESS, *settings.split(), "--out", "."]) == 0
    assert "4 of 4 episodes" in capsys.readouterr().err
    stored = json.loads((VERSION_1 / "summary.json").read_text())["envs"][GUESS]
    assert stored.items() <= json.loads(Path("summary.json").read_text())["envs"][GUESS].items()
