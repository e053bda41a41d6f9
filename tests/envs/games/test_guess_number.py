import pytest
from hypothesis import given
from hypothesis import strategies as st

import verdictgym as vg

ID = "games/GuessNumber-v0"


@given(st.integers(0, 999), st.lists(st.integers(-1, 12), min_size=6, max_size=6))
def test_hints_are_true_and_the_dense_reward_is_the_share_of_candidates_removed(seed, guesses):
    env = vg.make(ID, low=1, high=10, max_turns=6, reward="dense", brief=True)
    env.reset(seed=seed)
    candidates = set(range(1, 11))
    for guess in guesses:
        text, reward, ended, _, info = env.step(str(guess))
        assert info["valid"] == (1 <= guess <= 10)
        told = {
            "Higher.": {n for n in candidates if n > guess},
            "Lower.": {n for n in candidates if n < guess},
            "Correct.": {guess},
        }.get(text.splitlines()[0], candidates)
        assert env.secret in told
        assert reward == pytest.approx(len(candidates - told) / 10 + (guess == env.secret))
        candidates = told
        if ended:
            break
    assert info["success"] == (guess == env.secret)


@pytest.mark.parametrize("size", [1, 2, 7, 8, 15, 16])
def test_the_default_turns_are_just_enough_for_bisection(size):
    env = vg.make(ID, low=-3, high=size - 4)
    turns = set()
    for seed in range(100):
        env.reset(seed=seed)
        while not (step := env.step(env.oracle_action()))[2]:
            pass
        assert step[4]["success"]
        turns.add(env.turn)
    assert max(turns) == env.max_turns


def test_drawn_ranges_keep_to_their_options_and_to_one_split():
    def ranges(split):
        env = vg.make(ID, min_size=5, max_size=8, largest=9, split=split)
        return {(env.low, env.high) for seed in range(300) if env.reset(seed=seed)}

    assert ranges("test") == {(0, 4), (1, 5), (2, 6), (4, 9), (0, 6), (0, 7)}
    every = {(low, high) for low in range(10) for high in range(10) if 4 <= high - low <= 7}
    assert ranges("train") == every - ranges("test")


@pytest.mark.parametrize(
    "options", [{"low": 1}, {"low": 5, "high": 4}, {"min_size": 11, "largest": 9}, {"max_size": 0}]
)
def test_a_range_that_cannot_exist_is_refused(options):
    with pytest.raises(vg.UsageError):
        vg.make(ID, **options)
