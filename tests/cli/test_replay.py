import json

import pytest

from rollout_envs import GUESS, guess_rows
from verdictgym import TaskRow
from verdictgym.cli import main
from verdictgym.rollout import OraclePolicy, RandomPolicy, run_episodes


@pytest.fixture
def replay(tmp_path, capsys):
    def run(records):
        lines = (one if isinstance(one, str) else json.dumps(one) + "\n" for one in records)
        (tmp_path / "trajectories.jsonl").write_text("".join(lines), encoding="utf-8")
        status = main(["replay", str(tmp_path)])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


def stored(rows, policy, **settings):
    return [one.to_dict() for one in run_episodes(rows, policy, **settings)]


def test_an_untouched_run_has_no_difference(replay):
    rows = [*guess_rows(5, reward="dense"), TaskRow("math/Arithmetic-v0"), TaskRow(GUESS)]
    records = stored(rows, RandomPolicy()) + stored(guess_rows(1), lambda request: 1 / 0)
    status, differences, message = replay(records)
    assert (status, differences) == (0, [])
    assert "Replayed 7 episodes: 0 differ" in message and "Skipped 1" in message


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda one: one["turns"][-1].update(reward=0.5), "reward"),
        (lambda one: one["turns"][-1]["generation"].update(text="junk"), "reward"),
        (lambda one: one["turns"].pop(), "terminated"),
        (lambda one: one["turns"].append(one["turns"][0]), "terminated"),
        (lambda one: one.update(success=False), "success"),
        (lambda one: one.update(prompt="Another problem."), "prompt"),
    ],
)
def test_the_episode_that_differs_is_named(replay, change, what):
    records = stored(guess_rows(3), OraclePolicy())
    change(records[1])
    status, [difference], _ = replay(records)
    assert (status, difference["row"], difference["what"]) == (1, records[1]["row"], what)


def test_both_sides_of_self_play_are_compared(replay):
    rows = [TaskRow("games/Nim-v0", {}, seed) for seed in range(3)]
    records = stored(rows, RandomPolicy(), self_play=True)
    assert replay(records)[:2] == (0, [])
    assert "Skipped 1" in replay(records[1:])[2]
    records[3]["turns"][-1]["reward"] = 0.25
    status, [difference], _ = replay(records)
    assert (status, difference["stored"]) == (1, 0.25)


def test_a_byte_order_mark_blank_lines_and_a_torn_last_line_are_read_past(replay):
    first, second = map(json.dumps, stored(guess_rows(2), OraclePolicy()))
    assert "Replayed 2 " in replay([f"\ufeff{first}\r\n\r\n{second}\r\n", first[:50]])[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{oops\n", "line 1 is not one JSON value"),
        ("{}\r{}\r", "line 1 is not one JSON value"),
        ("", "holds no episodes"),
        ("[1]\n", "no format_version"),
        ('{"format_version": 1}\n', "line 1 is not an episode"),
        ('{"format_version": 2}\n', "newer VerdictGym"),
    ],
)
def test_a_bad_file_is_one_line(replay, line, message):
    status, _, error = replay([line])
    assert status == 2 and message in error and error.count("\n") == 1
