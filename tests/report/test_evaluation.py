import gc
import json
import sys
from dataclasses import replace

import pytest

from rollout_envs import GUESS
from verdictgym import Fault, UsageError
from verdictgym.report.evaluation import evaluate
from verdictgym.rollout import ContextFull, Generation, RandomPolicy, read_trajectories


class Counting(RandomPolicy):
    def __init__(self, fails=lambda request: False):
        self.started, self.fails = 0, fails

    def __call__(self, request):
        self.started += not request.history
        if self.fails(request):
            raise Fault("The server is down.")
        return super().__call__(request)


def run(folder, policy=None, **changes):
    settings = {"episodes": 5, "samples": 2, "options": {"difficulty": 0}} | changes
    return evaluate([GUESS, "games/Nim-v0"], policy or Counting(), folder, **settings)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def whole(tmp_path):
    run(tmp_path / "whole")
    return tmp_path / "whole"


def test_the_figures_count_errors_apart(tmp_path):
    win, cut = Generation("1", "stop", 10, 1), Generation("junk", "length", 10, 5)
    script = iter([win, cut, cut, cut, win, win, Fault("Down."), ContextFull()])

    def policy(request):
        if isinstance(reply := next(script), Exception):
            raise reply
        return reply

    options = {"low": 1, "high": 1}
    summary = evaluate(
        GUESS, policy, tmp_path, options=options, episodes=4, samples=2, concurrency=1
    )
    figures = summary["envs"][GUESS]
    low, high = figures["success_interval"]
    assert low < 3 / 7 < high
    assert figures == {
        "episodes": 8,
        "errors": 1,
        "success_rate": 3 / 7,
        "success_interval": [low, high],
        "pass_at_k": {"1": 1.5 / 4, "2": 2 / 3},
        "tasks": 4,
        "successes": 3,
        "truncated": 1,
        "mean_reward": 3 / 7,
        "mean_turns": 6 / 7,
        "invalid_reply_rate": 0.5,
        "cut_reply_rate": 0.5,
        "prompt_tokens": 60,
        "completion_tokens": 18,
        "error_reasons": {"Down.": 1},
    }
    assert json.loads((tmp_path / "summary.json").read_text()) == summary


def test_the_files_do_not_depend_on_scheduling(tmp_path, whole):
    threaded = Counting()
    threaded.blocking = True
    run(tmp_path / "other", threaded, concurrency=7)
    assert files(tmp_path / "other") == files(whole)


def test_seeds_give_runs_that_share_no_task(tmp_path, whole):
    run(tmp_path / "other", seed=1)
    seeds = [{one.row.seed for one in read_trajectories(f)} for f in (whole, tmp_path / "other")]
    assert not seeds[0] & seeds[1] and max(seeds[0]) < 2**53


@pytest.mark.parametrize(
    ("damage", "played_again"),
    [
        (lambda lines: lines, 0),
        (lambda lines: lines[:7], 13),
        (lambda lines: [*lines[:7], lines[7][:40]], 13),
        (lambda lines: [*lines[:7], lines[7][:-1]], 13),
        (lambda lines: [*lines[::-1], b"\n", lines[0]], 0),
    ],
    ids=["finished", "stopped", "torn", "no-newline", "shuffled-and-repeated"],
)
def test_resuming_plays_only_what_is_missing(whole, damage, played_again):
    expected, path, policy = files(whole), whole / "trajectories.jsonl", Counting()
    path.write_bytes(b"".join(damage(path.read_bytes().splitlines(keepends=True))))
    run(whole, policy)
    assert policy.started == played_again and files(whole) == expected


def test_a_damaged_line_is_set_aside_and_played_again(whole, caplog):
    expected, path, policy = files(whole), whole / "trajectories.jsonl", Counting()
    lines = path.read_bytes().splitlines(keepends=True)
    lines[3] = b"\0" * 50 + lines[3][50:]
    path.write_bytes(b"".join(lines))
    run(whole, policy)
    assert policy.started == 1 and "line 4 is damaged" in caplog.text
    assert files(whole) == expected | {"trajectories.damaged": lines[3]}


def test_resuming_tries_errors_again(tmp_path, whole):
    envs = run(tmp_path / "flaky", Counting(lambda request: request.seed % 5 == 0))["envs"]
    run(tmp_path / "flaky", policy := Counting())
    assert policy.started == sum(one["errors"] for one in envs.values()) > 0
    assert files(tmp_path / "flaky") == files(whole)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"episodes": 6},
        {"samples": 1},
        {"options": {}},
        {"window": 2},
        {"system": "S"},
        {"policy_name": "other"},
        {"policy_options": {"temperature": 0}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_other_settings_are_refused_and_nothing_is_touched(whole, change):
    before = files(whole)
    with pytest.raises(UsageError, match="other settings"):
        run(whole, **change)
    assert files(whole) == before


def test_a_data_set_is_visited_once_in_order_and_may_not_change_under_a_run(tmp_path):
    path = tmp_path / "tasks.jsonl"
    path.write_text("".join(f'{{"question": "{n} + 1", "answer": "{n + 1}"}}\n' for n in range(3)))

    def on_dataset():
        options = {"tasks": path}
        evaluate("math/Dataset-v0", Counting(), tmp_path / "run", options=options, episodes=50)

    on_dataset()
    assert [one.row.task for one in read_trajectories(tmp_path / "run")] == [0, 1, 2]
    path.write_text(path.read_text().replace('"3"', '"4"'))
    with pytest.raises(UsageError, match="data_sha256"):
        on_dataset()


def test_a_folder_with_other_results_is_refused(tmp_path):
    (tmp_path / "summary.json").write_text("{}")
    with pytest.raises(UsageError, match="results of something else"):
        run(tmp_path)
    with pytest.raises(UsageError, match="Cannot use"):
        run(tmp_path / "summary.json")


def test_a_line_from_another_run_is_refused_and_kept(whole):
    first = next(read_trajectories(whole))
    with (whole / "trajectories.jsonl").open("a") as file:
        print(json.dumps(replace(first, row=replace(first.row, seed=1)).to_dict()), file=file)
    before = files(whole)
    with pytest.raises(UsageError, match="line 21 is from another run"):
        run(whole)
    assert files(whole) == before


def test_a_run_that_stored_nothing_does_not_bind_its_folder(tmp_path):
    with pytest.raises(UsageError, match="must return a string"):
        run(tmp_path, lambda request: None)
    assert run(tmp_path)["envs"][GUESS]["episodes"] == 10


def test_two_runs_cannot_share_a_folder(tmp_path):
    with pytest.raises(UsageError, match="Another run is writing"):
        run(tmp_path, progress=lambda finished, total: run(tmp_path))


def test_finished_episodes_are_not_kept_in_memory(tmp_path):
    blocks = {}

    def progress(finished, total):
        if finished in (500, 2500):
            gc.collect()
            blocks[finished] = sys.getallocatedblocks()

    options = {"difficulty": 0}
    evaluate(GUESS, Counting(), tmp_path, options=options, episodes=3000, progress=progress)
    assert blocks[2500] - blocks[500] < 1000
