import json
from functools import partial
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "sort_letters.py"
ID = "mine/SortLetters-v0"


@pytest.fixture
def loaded(cli):
    return partial(cli, "--load", EXAMPLE)


def test_a_users_environment_is_evaluated_and_replayed(loaded):
    done = loaded("eval", ID, "--policy", "oracle", "--episodes", 4, "--out", "run", "--json")
    figures = json.loads(done.stdout)["envs"][ID]
    assert (figures["episodes"], figures["errors"], figures["success_rate"]) == (4, 0, 1)
    assert "Replayed 4 episodes: 0 differ" in loaded("replay", "run").stderr


def test_a_users_verifier_is_run_and_measured(loaded, tmp_path):
    common = {"verifier": "sorted_letters", "reference": "cab", "label": True}
    rows = [common | {"response": f"<answer>{letters}</answer>"} for letters in ("abc", "acb")]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    verdicts = map(json.loads, loaded("verify", "cases.jsonl").stdout.splitlines())
    assert [verdict["status"] for verdict in verdicts] == ["correct", "incorrect"]
    assert "50.00% of 2 cases, 1 missed" in loaded("bench", "accuracy", "cases.jsonl").stdout
