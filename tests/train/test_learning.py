"""The recipes learn, and do so from the rewards."""

from dataclasses import replace
from random import Random

import pytest

from verdictgym.train import load_settings, loop, train

# In the small game, two guesses that ignore the hints find 2 secrets in 3. This adds for noise.
IGNORING_HINTS = 2 / 3 + 0.08


def success(recipe, out, changes=None, options=None):
    settings = load_settings(recipe, {"measure_kl": False, **(changes or {})}, options)
    summary = train(settings, out)
    return summary["before"]["success_rate"], summary["after"]["success_rate"], summary


def test_tiny_grpo_learns_to_bisect(tmp_path):
    before, after, _ = success("tiny-grpo", tmp_path)
    assert before < 0.5 and after >= 0.85


def test_self_play_beats_its_start_and_a_perfect_opponent(tmp_path):
    before, after, summary = success("tiny-selfplay", tmp_path)
    assert summary["versus_start"]["wins"] > 0.85 * summary["versus_start"]["games"]
    assert after > before + 0.4


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(("recipe", "groups"), [("tiny-grpo", 12), ("tiny-ppo", 48)])
def test_hints_are_followed_unless_rewards_are_shuffled(
    recipe, groups, shuffle, tmp_path, monkeypatch
):
    reinforce, rng = loop.reinforce, Random(0)

    def shuffled(learner, episodes, step):
        rewards = [turn.reward for one in episodes for turn in one.turns]
        rng.shuffle(rewards)
        dealt = [
            replace(one, turns=[replace(turn, reward=rewards.pop()) for turn in one.turns])
            for one in episodes
        ]
        return reinforce(learner, dealt, step)

    if shuffle:
        monkeypatch.setattr(loop, "reinforce", shuffled)
    _, after, _ = success(recipe, tmp_path, {"steps": 100, "groups": groups}, {"high": 2})
    assert (after > IGNORING_HINTS) != shuffle
