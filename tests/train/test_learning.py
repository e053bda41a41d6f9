"""The recipes learn, and do so from the rewards."""

from dataclasses import replace
from random import Random

import pytest

from verdictgym.train import load_settings, loop, train

# Three guesses that ignore the hints find 3 secrets in 7. This allows for 256 episodes' noise.
IGNORING_HINTS = 3 / 7 + 0.08
SHORTER = {"tiny-grpo": 150, "tiny-ppo": 100, "tiny-selfplay": 150}


def run(recipe, out):
    return train(load_settings(recipe, {"steps": SHORTER[recipe], "measure_kl": False}), out)


@pytest.mark.parametrize("recipe", ["tiny-grpo", "tiny-ppo"])
def test_the_tiny_model_learns_to_follow_hints(recipe, tmp_path):
    summary = run(recipe, tmp_path)
    assert summary["before"]["success_rate"] < IGNORING_HINTS
    assert summary["after"]["success_rate"] > 0.75


def test_self_play_beats_its_start_and_a_perfect_opponent(tmp_path):
    summary = run("tiny-selfplay", tmp_path)
    assert summary["versus_start"]["wins"] > 0.85 * summary["versus_start"]["games"]
    assert summary["after"]["success_rate"] > summary["before"]["success_rate"] + 0.4


@pytest.mark.parametrize("recipe", ["tiny-grpo", "tiny-ppo"])
def test_nothing_is_learned_from_shuffled_rewards(recipe, tmp_path, monkeypatch):
    reinforce, rng = loop.reinforce, Random(0)

    def shuffled(learner, episodes, step):
        rewards = [turn.reward for one in episodes for turn in one.turns]
        rng.shuffle(rewards)
        dealt = [
            replace(one, turns=[replace(turn, reward=rewards.pop()) for turn in one.turns])
            for one in episodes
        ]
        return reinforce(learner, dealt, step)

    monkeypatch.setattr(loop, "reinforce", shuffled)
    assert run(recipe, tmp_path)["after"]["success_rate"] < IGNORING_HINTS
