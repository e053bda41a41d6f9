import json
import re
import sys
from pathlib import Path

from verdictgym.cli import demo, main
from verdictgym.core.errors import Fault

DOMAINS = {"math", "code", "sql", "search", "sat", "games", "web"}


def success_by_domain(run):
    envs = json.loads((run / "summary.json").read_text())["envs"]
    assert not any(figures["errors"] for figures in envs.values())
    return {id.partition("/")[0]: figures["success_rate"] for id, figures in envs.items()}


def run_demo(monkeypatch, folder):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(demo, "_EPISODES", 1)
    monkeypatch.setattr(demo, "_BATCH", 24)
    return main(["demo", "--steps", "2"])


def test_it_plays_every_domain_verifies_trains_and_writes_pages(tmp_path, monkeypatch, capsys):
    assert run_demo(monkeypatch, tmp_path) == 0
    printed = capsys.readouterr()
    [out] = Path("runs").iterdir()

    assert success_by_domain(out / "oracle") == dict.fromkeys(DOMAINS, 1)
    chance = success_by_domain(out / "random")
    assert chance.keys() == DOMAINS and sum(chance.values()) < len(DOMAINS) / 2
    shown = re.findall(r"^  (correct|incorrect|no_answer|timeout|error) ", printed.err, re.M)
    assert shown == ["correct", "correct", "no_answer", "no_answer"]
    steps = (out / "train" / "metrics.jsonl").read_text().splitlines()
    assert [json.loads(line)["step"] for line in steps] == [1, 2]
    pages = [Path(line) for line in printed.out.splitlines()]
    assert pages == [out / name / "report.html" for name in ("oracle", "random", "train")]
    assert "web/Shop-v0" in pages[0].read_text(encoding="utf-8")
    assert "games/GuessNumber-v0" in pages[2].read_text(encoding="utf-8")


def test_it_goes_on_without_a_sandbox(tmp_path, monkeypatch, capsys):
    def refuse():
        raise Fault("No isolation here.")

    monkeypatch.setattr(demo, "get_sandbox", refuse)
    assert run_demo(monkeypatch, tmp_path) == 0
    assert "Leaving out code/Function-v0. No isolation here." in capsys.readouterr().err
    [out] = Path("runs").iterdir()
    assert success_by_domain(out / "oracle").keys() == DOMAINS - {"code"}


def test_without_the_extra_it_says_so_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert run_demo(monkeypatch, tmp_path) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "'train' extra" in line
    assert not any(tmp_path.iterdir())
