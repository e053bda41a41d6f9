from statistics import stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat_models import scored_episode
from verdictgym.train import Settings
from verdictgym.train.advantages import discounted_returns, gae, relative, standardized
from verdictgym.train.batch import Batch, grpo_advantages, ppo_advantages, trainable

NUMBERS = st.floats(-2, 2)


def settings(**changes):
    return Settings(model="tiny", envs=["a/A-v0"], **changes)


def test_returns_are_discounted_by_turn():
    assert discounted_returns([1, 0, 4], 0.5) == [2, 2, 4]


def test_baselines_are_the_mean_of_the_group_or_of_its_other_members():
    returns, keys = [1, 5, 0, 7, 2, 9], "abab" + "ac"
    assert relative(returns, keys, "mean").tolist() == [0, -1, -1, 1, 1, 0]
    assert relative(returns, keys, "leave_one_out").tolist() == [0, -2, -1.5, 2, 1.5, 0]


def test_standardising_divides_by_the_sample_deviation():
    expected = [x / (stdev([1, 0, 0, 0]) + 1e-4) for x in (0.75, -0.25, -0.25, -0.25)]
    assert standardized([1, 0, 0, 0], "aaaa") == pytest.approx(expected)


def test_rounding_in_a_flat_group_is_not_blown_up_into_a_signal():
    group = [scored_episode(rewards) for rewards in ([0.1, 0.2], [0.3], [0.3])]
    assert group[0].reward != group[1].reward
    assert not grpo_advantages(group, settings(scale="group")).any()
    assert trainable(group, settings(drop_flat_groups=True)) == []


def test_gae_by_hand():
    # Surprises: 0.2 - 0.1; 1 + 0.5 * 0.4 - 0.2; 2 - 0.4.
    expected = [0.1 + 0.5 * (1.0 + 0.25 * 1.6), 1.0 + 0.25 * 1.6, 1.6]
    assert gae([1, 2], [2, 1], [0.1, 0.2, 0.4], 0.5, 0.5) == pytest.approx(expected)


@given(
    st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=6), st.floats(0, 1), st.floats(0, 1)
)
def test_gae_is_the_weighted_mean_of_n_step_returns(steps, gamma, weight):
    rewards, values = map(list, zip(*steps, strict=True))
    returns = [
        sum(gamma**k * rewards[k] for k in range(n)) + gamma**n * [*values, 0][n]
        for n in range(1, len(steps) + 1)
    ]
    shares = [(1 - weight) * weight**n for n in range(len(steps) - 1)]
    mean = sum(s * r for s, r in zip([*shares, 1 - sum(shares)], returns, strict=True))
    found = gae(rewards, [1] * len(steps), values, gamma, weight)[0]
    assert found == pytest.approx(mean - values[0], abs=1e-9)


def test_ppo_steps_over_observations_and_stops_at_each_episodes_end():
    episodes = [scored_episode([0, 1], [2, 1]), scored_episode([3])]
    assert len(Batch.of([[t.generation for t in e.turns] for e in episodes]).targets) == 4
    options = settings(algorithm="ppo", gamma=0.5)
    advantages, targets = ppo_advantages(episodes, [0.25, 0.5, 0.5, 1.0], options)
    assert advantages.tolist() == [0.25, 0, 0.5, 2]
    assert targets.tolist() == [0.5, 0.5, 1, 3]


def test_grpo_gives_each_token_its_episodes_or_its_turns_advantage():
    group = [scored_episode([1, 2], [2, 1]), scored_episode([0, 0, 4], [1, 1, 1])]
    assert grpo_advantages(group, settings()).tolist() == [-0.5] * 3 + [0.5] * 3
    # The returns are [2, 2] and [1, 2, 4], and nothing can be compared with a third turn.
    by_turn = grpo_advantages(group, settings(credit="turn", gamma=0.5))
    assert by_turn.tolist() == [0.5, 0.5, 0, -0.5, 0, 0]


def test_each_role_has_its_own_baseline():
    games = [scored_episode([reward], role=role) for role, reward in [(0, 1), (1, 0)] * 2]
    assert not grpo_advantages(games, settings()).any()


def test_scaling_by_environment_evens_out_their_rewards():
    episodes = [
        scored_episode([reward], env_id=env_id, group=group)
        for group, (env_id, top) in enumerate([("a/A-v0", 1), ("b/B-v0", 100)])
        for reward in (0, top)
    ]
    by_env = grpo_advantages(episodes, settings(scale="env"))
    assert by_env == pytest.approx([-(0.5**0.5), 0.5**0.5] * 2, abs=1e-3)
    by_batch = grpo_advantages(episodes, settings(scale="batch"))
    assert by_batch[3] == pytest.approx(100 * by_batch[1])


def test_which_episodes_are_trained_on():
    good, void = scored_episode([1]), scored_episode([0], valid=False)
    cut, full = scored_episode([0], cut=True), scored_episode([0], stop_reason="truncated")
    error = scored_episode([0], stop_reason="error", success=None)
    everything = [good, void, cut, full, error, scored_episode([], stop_reason="truncated")]
    assert trainable(everything, settings()) == [good, void, cut, full]
    assert trainable(everything, settings(drop_void_turns=True)) == [good, cut, full]
    assert trainable(everything, settings(drop_cut_replies=True)) == [good, void, full]
