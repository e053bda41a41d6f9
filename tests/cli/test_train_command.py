import json
import signal
import subprocess
import sys
from pathlib import Path

from live_server import eventually
from verdictgym.cli import main

SETTINGS = ["steps=12", "groups=4", "checkpoint_every=2", "eval_episodes=16"]
TRAIN = ["train", "tiny-grpo", "--seed", "3", "-o", "high=4", *(f"--set={s}" for s in SETTINGS)]


def last_weights(run):
    return (run / "checkpoints" / "step-00000012" / "model.safetensors").read_bytes()


def test_a_killed_command_resumes_and_eval_loads_the_result(tmp_path, capsys):
    killed, unbroken = tmp_path / "killed", tmp_path / "unbroken"
    command = [Path(sys.executable).with_name("verdictgym"), *TRAIN, "--out", killed]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        next(line for line in process.stderr if line.startswith("[4/12]"))
        process.kill()
    assert main([*TRAIN, "--out", str(killed)]) == 0
    printed = capsys.readouterr()
    assert "Resuming from" in printed.err and "problems seen in training" in printed.err
    summary = json.loads(printed.out)
    assert summary == json.loads((killed / "summary.json").read_text())
    assert summary["settings"]["seed"] == 3
    assert summary["settings"]["envs"][0]["options"]["high"] == 4
    assert main([*TRAIN, "--out", str(unbroken)]) == 0
    assert last_weights(killed) == last_weights(unbroken)

    options = ["-olow=0", "-ohigh=4", "-obrief=true", "--episodes=64", f"--out={tmp_path / 'eval'}"]
    assert main(["eval", "games/GuessNumber-v0", "--policy", f"hf:{killed}", *options]) == 0
    results = json.loads((tmp_path / "eval" / "summary.json").read_text())["envs"]
    assert results["games/GuessNumber-v0"]["success_rate"] > 0.1


def test_ctrl_c_says_how_to_go_on(tmp_path):
    command = [Path(sys.executable).with_name("verdictgym"), *TRAIN, "--set=steps=9999"]
    with subprocess.Popen([*command, "--out", tmp_path], stderr=subprocess.PIPE, text=True) as run:
        try:
            eventually((tmp_path / "checkpoints").exists, 300)
            run.send_signal(signal.SIGINT)
            _, messages = run.communicate(timeout=120)
        finally:
            run.kill()
    assert "The same command resumes from the last checkpoint.\n" in messages
    assert run.returncode == 130


def test_a_users_questions_take_the_place_of_the_recipes_environment(tmp_path, capsys):
    path = tmp_path / "questions.csv"
    path.write_text("question,answer\n" + "".join(f"Is {n} odd?,{n % 2}\n" for n in range(40)))
    source = ["--env", "math/Dataset-v0", "-o", f"tasks={path}", "-o", "strict=false"]
    assert main(["train", "tiny-grpo", *source, "--set=steps=2", f"--out={tmp_path / 'run'}"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["held_out"] and 0 < summary["after"]["episodes"] < 20


def test_a_mistake_is_one_line(tmp_path, capsys):
    assert main(["train", "tiny-gpro", "--out", str(tmp_path)]) == 2
    assert (
        capsys.readouterr().err == "error: Unknown recipe 'tiny-gpro'. Did you mean 'tiny-grpo'?\n"
    )
