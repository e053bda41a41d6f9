import pickle

import pytest

import verdictgym as vg
from verdictgym.envs.math.algebra import Algebra
from verdictgym.envs.wrappers import FormatReward, LengthPenalty, OracleHints, ShapingGate
from verdictgym.quality.audit import audit


def game(**options):
    return vg.make("games/GuessNumber-v0", low=0, high=99, max_turns=3, **options)


def rewards(env, *actions):
    env.reset(seed=0)
    secret = env.unwrapped.secret
    return [env.step(action.format(secret=secret))[1] for action in actions]


def test_the_format_bonus_is_paid_once_and_only_if_every_reply_was_usable():
    assert rewards(FormatReward(game()), "0", "0", "0") == [0, 0, 0.1]
    assert rewards(FormatReward(game()), "what?", "{secret}") == [0, 1]


def test_the_length_penalty_counts_the_whole_episode_and_is_capped():
    env = LengthPenalty(game(), free=10, limit=30, penalty=0.2)
    assert rewards(env, "0".rjust(10), "0".rjust(10), "0".rjust(99)) == [0, -0.1, -0.1]


def test_the_gate_pays_shaping_only_with_the_outcome_but_always_charges_penalties():
    assert sum(rewards(game(reward="dense"), "50", "50", "50")) > 0
    assert rewards(ShapingGate(game(reward="dense")), "50", "50", "50") == [0, 0, 0]
    assert rewards(ShapingGate(game(reward="dense")), "50", "{secret}") == [0, pytest.approx(1.99)]
    penalised = ShapingGate(LengthPenalty(game(), free=0, limit=1))
    assert rewards(penalised, "50", "50", "50") == [0, 0, -0.2]


def test_hints_begin_the_oracles_move_in_the_asked_share_of_episodes():
    env = OracleHints(vg.make("math/Arithmetic-v0", operators="*"), share=0.5, probability=0.3)
    hinted = 0
    for seed in range(200):
        hint = env.reset(seed=seed)[0].partition("begins with: ")[2]
        assert env.oracle_move().startswith(hint)
        assert len(hint) <= len(env.oracle_move()) / 2
        hinted += bool(hint)
    assert 40 < hinted < 80


def test_an_error_is_not_shaped():
    env = FormatReward(LengthPenalty(vg.make("math/Algebra-v0"), free=0))
    env.reset(seed=0)
    env.begin_step("\\boxed{1}")
    assert env.finish_step(vg.Verdict.error("down"))[1:4] == (0.0, False, True)


def test_copies_keep_the_wrappers_state():
    env = FormatReward(game())
    env.reset(seed=0)
    env.step("what?")
    for copy in (env.fork(), pickle.loads(pickle.dumps(env))):
        assert copy.step(str(env.unwrapped.secret))[1] == 1


def test_a_registered_wrapped_environment_passes_the_audit(own_registry):
    vg.register("mine/Algebra-v0", lambda **options: FormatReward(Algebra(**options)))
    card = audit("mine/Algebra-v0", seeds=10)
    assert card.passed, str(card)
