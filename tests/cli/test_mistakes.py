import pytest

from verdictgym.cli import main

EVAL = "eval --policy oracle --out run"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("lst", "Did you mean 'list'?"),
        ("bench acuracy", "'accuracy'"),
        ("list --jsno", "--json"),
        ("list --domain gams", "Did you mean 'games'?"),
        ("play games/Wordl-v0", "Did you mean 'games/Wordle-v0'?"),
        ("play game/Wordle-v0", "Did you mean 'games/Wordle-v0'?"),
        ("play mine/Letters-v0", "--load FILE"),
        ("play games/Wordle-v0 --seed x", "--seed"),
        (f"{EVAL} games/Wordle-v0 -o dificulty=1", "Did you mean 'difficulty'?"),
        (f"{EVAL} games/Wordle-v0 -o difficulty=hard", "must be a number"),
        (f"{EVAL} games/Wordle-v0 -o difficulty=2", "from 0 to 1"),
        (f"{EVAL} games/Wordle-v0 -o difficulty", "KEY=VALUE"),
        (f"{EVAL} math/Dataset-v0", "needs the option 'tasks'"),
        (f"{EVAL} math/Dataset-v0 -o tasks=lost.jsonl", "lost.jsonl"),
        ("eval games/Wordle-v0 --policy orcle", "Did you mean 'oracle'?"),
        ("eval games/Wordle-v0", "--policy"),
        ("audit games/Wordle-v0 -o seeds=12", "--seeds"),
        ("verify lost.jsonl --verifier mth", "Did you mean 'math'?"),
        ("replay .", "trajectories.jsonl"),
        ("--load lost.py list", "lost.py"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(command, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status = main(command.split())
    out, err = capsys.readouterr()
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("error: ")
    assert words in err
    assert not list(tmp_path.iterdir())
