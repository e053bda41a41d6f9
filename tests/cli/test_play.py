import io
import os
import pty

import pytest

import verdictgym as vg
from verdictgym.cli import main
from verdictgym.core import registry

GAME = ("games/GuessNumber-v0", "--seed", "3", "-o", "low=1", "-o", "high=1", "-o", "max_turns=5")


class Echo(vg.Env):
    default_turns = 9

    def start(self, rng):
        return "Say something.\x1b[2J"

    def read_move(self, reply):
        return reply.text

    def play(self, move):
        if "break" in move:
            raise vg.Fault("The sandbox would not start.")
        return vg.Outcome.going(f"heard {move!r}")


@pytest.fixture
def play(monkeypatch, capsys):
    monkeypatch.setitem(
        registry._specs, "test/Echo-v0", registry.EnvSpec("test/Echo-v0", Echo, (), {})
    )

    def run(typed, *arguments):
        data = typed if isinstance(typed, bytes) else typed.encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return main(["play", *arguments]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "typed",
    ["1\n", "1", "\n\n1\n", "<answer>\n1\n</answer>\n", "\\boxed{1}\n", "\ufeff1\r\n"],
)
def test_a_piped_reply_wins_on_the_first_turn(play, typed):
    status, out, err = play(typed, *GAME)
    assert (status, err) == (0, "")
    assert out.endswith("Success on turn 1. Reward: 1\n")


@pytest.mark.parametrize(
    ("typed", "replies"),
    [
        ("a\nb\n", ["<answer>a</answer>", "<answer>b</answer>"]),
        ("a\\\nb\n", ["<answer>a\nb</answer>"]),
        ("<think>\nhm\n</think>\na\n", ["<answer>a</answer>"]),
        (
            "```python\nx = 1 + \\\n 2\n\ny\n```\nb",
            ["```python\nx = 1 + \\\n 2\n\ny\n```", "<answer>b</answer>"],
        ),
        ("<answer>\n```sql\nq\n```\n</answer>\n", ["<answer>\n```sql\nq\n```\n</answer>"]),
        ("<answer>never closed\n", ["<answer>never closed"]),
        (b"caf\xe9\n", ["<answer>caf\ufffd</answer>"]),
    ],
)
def test_lines_are_gathered_into_replies(play, typed, replies):
    status, out, err = play(typed, "test/Echo-v0", "--seed", "0")
    assert [line for line in out.splitlines() if line.startswith("heard")] == [
        f"heard {reply!r}" for reply in replies
    ]
    assert (status, err) == (0, "The input ended before the episode did.\n")


def test_a_person_need_not_close_a_template_s_reasoning(play):
    assert "Success on turn 1" in play("1\n", *GAME, "-o", "thinking=true")[1]


def test_the_seed_that_was_drawn_gives_the_same_task_again(play):
    _, first, err = play("", "games/GuessNumber-v0")
    seed = err.split()[1].rstrip(".")
    assert play("", "games/GuessNumber-v0", "--seed", seed)[1] == first


def test_an_observation_cannot_control_the_terminal(play):
    assert "Say something.\ufffd[2J" in play("", "test/Echo-v0")[1]


def test_a_fault_is_one_line_and_not_a_loss(play):
    status, out, err = play("break\n", "test/Echo-v0", "--seed", "0")
    assert (status, err) == (1, "error: The sandbox would not start.\n")
    assert "Reward" not in out


def test_a_terminal_gets_help_and_a_prompt(cli):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"x\n1\n")
    done = cli("play", *GAME, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "Ctrl-D" in done.stderr
    assert "> That is not a whole number." in done.stdout
    assert "Success on turn 2" in done.stdout
