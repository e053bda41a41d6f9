import pytest

import verdictgym as vg
from trainer_play import bisect, faulty_record, game_records, played_locally, run_example

pytestmark = pytest.mark.integration


def start(record, max_turns=10):
    """As SkyRL's generator does: the other columns are the extras."""
    import skyrl_gym

    from verdictgym.integrations.skyrl import register

    register()
    extras = {**record, "max_turns": max_turns}
    prompt, env_class = extras.pop("prompt"), extras.pop("env_class")
    env = skyrl_gym.make(env_class, env_config={}, extras=extras)
    return env, env.init(prompt)[0]


def test_whole_episodes_are_the_local_ones():
    metrics = []
    for record in game_records("skyrl"):
        (env, messages), rewards, done = start(record), [], False
        while not done:
            reply = bisect(str(messages))
            step = env.step(reply)
            messages = [*messages, {"role": "assistant", "content": reply}, *step["observations"]]
            rewards, done = [*rewards, step["reward"]], step["done"]
        env.close()
        local = played_locally(record["task_row"])
        assert messages == local.messages[:-1]
        assert rewards == [turn.reward for turn in local.turns]
        metrics.append(env.get_metrics())
    assert env.aggregate_metrics(metrics)["success"] == 1
    assert max(one["turns"] for one in metrics) == 3


def test_a_fault_is_raised(faulty):
    env, _ = start(faulty_record("skyrl"))
    with pytest.raises(vg.Fault, match="the sandbox is gone"):
        env.step("3")


def test_too_few_turns_in_the_trainer_are_refused():
    with pytest.raises(vg.UsageError, match=r"Raise generator\.max_turns"):
        start(game_records("skyrl")[0], max_turns=1)


def test_the_example_runs(capsys):
    run_example("skyrl_episode.py")
    assert "'success': 1.0" in capsys.readouterr().out
