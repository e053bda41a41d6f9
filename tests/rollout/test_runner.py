import asyncio
import itertools
import json
import threading

import pytest

import verdictgym as vg
from rollout_envs import GUESS, Lookup, Sum, guess_rows
from verdictgym.rollout import (
    ContextFull,
    Generation,
    OraclePolicy,
    RandomPolicy,
    Trajectory,
    branch,
    branch_async,
    run_episodes,
    run_episodes_async,
)

ANY_ROW = vg.TaskRow("test/Any-v0")
# Only a broken runner waits this long.
PATIENCE = 60


class Batching:
    def __init__(self, reply=RandomPolicy()):  # noqa: B008
        self.batches, self.reply = [], reply

    def generate_batch(self, requests):
        self.batches.append([request.seed for request in requests])
        return [self.reply(request) for request in requests]


async def async_random(request):
    await asyncio.sleep(request.seed % 3 / 1000)
    return RandomPolicy()(request)


def test_a_trajectory_is_what_a_plain_loop_sees():
    [trajectory] = run_episodes(guess_rows(1, reward="dense"), OraclePolicy(), system="Be brief.")
    env = vg.make(GUESS, reward="dense")
    messages = [("system", "Be brief."), ("user", env.reset(seed=0)[0])]
    for turn in trajectory.turns:
        action = env.oracle_action()
        observation, reward, terminated, _, info = env.step(action)
        messages += [("assistant", action), ("user", observation)]
        assert (turn.reward, turn.rewards) == (reward, info["rewards"])
    assert [(one["role"], one["content"]) for one in trajectory.messages] == messages
    assert terminated and trajectory.stop_reason == "terminated" and trajectory.success
    assert trajectory.verdict == info["verdict"]


@pytest.mark.parametrize("concurrency", [1, 5, 100])
@pytest.mark.parametrize(
    "policy",
    [lambda r: RandomPolicy()(r), async_random, lambda r: async_random(r), Batching()],
    ids=["plain", "async", "returns-awaitable", "batching"],
)
def test_results_depend_on_neither_the_kind_of_policy_nor_the_scheduling(policy, concurrency):
    expected = run_episodes(guess_rows(6), RandomPolicy(), samples=2)
    assert run_episodes(guess_rows(6), policy, samples=2, concurrency=concurrency) == expected


def test_a_group_shares_its_problem_but_not_its_samples():
    found = run_episodes(guess_rows(3), RandomPolicy(), samples=4)
    assert [(one.group, one.sample) for one in found] == list(itertools.product(range(3), range(4)))
    assert len({one.prompt for one in found[:4]}) == 1
    assert len({str(one.messages) for one in found}) == 12
    assert run_episodes(guess_rows(3), RandomPolicy(), samples=4, seed=1) != found


def test_a_repeated_row_is_sampled_afresh():
    first, second = run_episodes(guess_rows(1) * 2, RandomPolicy())
    assert first.prompt == second.prompt and first.turns != second.turns


def test_rows_may_be_dicts_and_may_mix_environments():
    rows = [{"env_id": id, "seed": 3} for id in (GUESS, "games/Nim-v0", GUESS)]
    found = run_episodes(rows, OraclePolicy(), concurrency=1)
    assert ["Nim" in one.prompt for one in found] == [False, True, False]
    assert run_episodes([], OraclePolicy()) == []


def test_thousands_run_at_once_and_no_more_than_asked():
    running = most = 0

    async def policy(request):
        nonlocal running, most
        running += 1
        most = max(most, running)
        await asyncio.sleep(0)
        running -= 1
        return "0"

    found = run_episodes(guess_rows(4200, low=0, high=0), policy, concurrency=4096)
    assert most == 4096 and sum(one.success for one in found) == 4200


@pytest.mark.parametrize("slow", ["tool", "policy"])
def test_a_slow_episode_holds_up_no_other(slow):
    others_done, finished, calls = threading.Event(), [], itertools.count()

    def wait_if_first(place):
        if place == slow and next(calls) == 0:
            assert others_done.wait(PATIENCE)
        return "found"

    def policy(request):
        wait_if_first("policy")
        return "<answer>yes</answer>" if request.history else "<search>x</search>"

    def on_finish(trajectory):
        finished.append(trajectory)
        if len(finished) == 9:
            others_done.set()

    def make_env(row):
        return Lookup(lambda query: wait_if_first("tool"))

    found = run_episodes(
        [ANY_ROW] * 10, policy, concurrency=2, make_env=make_env, on_finish=on_finish
    )
    assert [one.success for one in found] == [True] * 10


def test_batches_are_full_ordered_and_the_same_whatever_the_tools_take():
    def batches(delay):
        def reply(request):
            return "<search>x</search>" if request.seed % 3 else "<answer>yes</answer>"

        def make_env(row):
            return Lookup(lambda query: str(threading.Event().wait(delay * (row.seed % 4))))

        policy = Batching(reply)
        rows = [vg.TaskRow("test/Any-v0", {"n": n}, n) for n in range(20)]
        run_episodes(rows, policy, concurrency=8, make_env=make_env)
        return policy.batches

    assert batches(0) == batches(0.004)
    sizes = [len(batch) for batch in batches(0)]
    assert sizes[:2] == [8, 8] and sizes == sorted(sizes, reverse=True)


def test_it_runs_from_inside_an_event_loop_both_ways():
    async def main():
        awaited = await run_episodes_async(guess_rows(3), Batching())
        return awaited, run_episodes(guess_rows(3), async_random)

    assert asyncio.run(main()) == (run_episodes(guess_rows(3), RandomPolicy()),) * 2


def test_cancelling_closes_every_environment():
    made = []

    def make_env(row):
        made.append(Lookup())
        return made[-1]

    async def main():
        all_asked = asyncio.Barrier(4)

        async def policy(request):
            await all_asked.wait()
            await asyncio.Event().wait()

        work = run_episodes_async([ANY_ROW] * 9, policy, concurrency=3, make_env=make_env)
        task = asyncio.create_task(work)
        await all_asked.wait()
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    asyncio.run(main())
    assert [env.closed for env in made] == [1, 1, 1]


def test_a_window_keeps_the_instructions_and_the_last_turns():
    seen = []

    def policy(request):
        seen.append(request)
        return f"junk {len(request.history)}"

    [trajectory] = run_episodes(guess_rows(1, max_turns=5), policy, window=2, system="S")
    contents = [message["content"] for message in seen[4].messages]
    assert contents[:2] == ["S", trajectory.prompt] and contents[2::2] == ["junk 2", "junk 3"]
    assert [request.windowed for request in seen] == [False, False, False, True, True]
    assert [request.messages for request in seen] == [trajectory.context(n) for n in range(5)]
    assert len(trajectory.messages) == 12


def test_tokens_and_stop_reasons_survive_storage():
    generation = Generation("1\ud800", "length", 2, 1, [5, 6], [7], [-0.25])
    [trajectory] = run_episodes(guess_rows(1), lambda request: generation)
    stored = Trajectory.from_dict(json.loads(json.dumps(trajectory.to_dict())))
    assert stored == trajectory and stored.turns[0].generation == generation
    assert not stored.turns[0].valid


def test_each_judged_turn_keeps_its_verdict():
    def policy(request):
        return request.env.oracle_action() if request.history else "<answer>-1</answer>"

    [trajectory] = run_episodes([ANY_ROW], policy, make_env=lambda row: Sum(max_turns=3))
    assert [turn.verdict.status for turn in trajectory.turns] == ["incorrect", "correct"]


def test_a_failing_policy_marks_only_its_episode_and_keeps_the_turns_so_far(caplog):
    def policy(request):
        if request.history and request.env.task_row.seed == 1:
            raise ConnectionError("gone")
        return request.env.oracle_action()

    first, second, third = run_episodes(guess_rows(3), policy, concurrency=1)
    assert first.success and third.success
    assert (second.stop_reason, second.success, len(second.turns)) == ("error", None, 1)
    assert second.error == "ConnectionError: gone" and "test_runner.py" in caplog.text


def broken(*arguments):
    raise vg.Fault("It would not start.")


@pytest.mark.parametrize(
    ("make_env", "reply"),
    [
        (broken, ""),
        (lambda row: type("NoStart", (Lookup,), {"start": broken})(), ""),
        (lambda row: Lookup(broken), "<search>x</search>"),
        (lambda row: Sum(reference=""), "<answer>1</answer>"),
    ],
    ids=["make", "reset", "tool", "verifier"],
)
def test_a_fault_of_ours_is_an_error_and_not_a_loss(make_env, reply):
    for one in run_episodes([ANY_ROW] * 3, Batching(lambda _: reply), make_env=make_env):
        assert (one.stop_reason, one.success, one.verdict.score) == ("error", None, None)
        assert one.error


def test_a_full_context_is_a_failure_and_not_an_error():
    policy = Batching(lambda request: ContextFull() if request.history else "junk")
    [trajectory] = run_episodes(guess_rows(1), policy)
    assert (trajectory.stop_reason, trajectory.success) == ("truncated", False)


def test_a_bug_in_a_batching_policy_is_raised():
    with pytest.raises(ZeroDivisionError):
        run_episodes(guess_rows(4), Batching(lambda request: 1 / 0))


@pytest.mark.parametrize(
    ("policy", "keywords", "message"),
    [
        ("oracle", {}, "is not a policy"),
        (OraclePolicy, {}, "is not a policy"),
        (lambda request: None, {}, "must return a string"),
        (OraclePolicy(), {"concurency": 2}, "Did you mean 'concurrency'"),
        (OraclePolicy(), {"concurrency": 0}, "at least 1"),
        (OraclePolicy(), {"samples": 0}, "at least 1"),
        (OraclePolicy(), {"executor": "dask"}, "'local' or 'ray'"),
        (OraclePolicy(), {"self_play": True}, "has no self-play"),
    ],
)
def test_mistakes_are_raised(policy, keywords, message):
    with pytest.raises(vg.UsageError, match=message):
        run_episodes(guess_rows(2), policy, **keywords)


def test_branches_share_a_prefix_and_then_play_as_a_fresh_environment_would():
    [trunk] = run_episodes(guess_rows(1, difficulty=1), RandomPolicy(), system="S")
    branches = branch(trunk, 2, RandomPolicy(), samples=4)
    assert asyncio.run(branch_async(trunk, 2, RandomPolicy(), samples=4)) == branches
    assert len({one.turns[2].reply for one in [trunk, *branches]}) == 5
    for one in branches:
        assert one.turns[:2] == trunk.turns[:2] and one.system == "S"
        env = vg.make(GUESS, difficulty=1)
        env.reset(seed=0)
        for turn in one.turns:
            assert env.step(turn.reply)[:2] == (turn.observation, turn.reward)
    with pytest.raises(vg.UsageError, match="'turn' must be from 0"):
        branch(trunk, len(trunk.turns), RandomPolicy())


def test_self_play_gives_each_role_its_own_conversation():
    rows = [vg.TaskRow("games/TicTacToe-v0", {}, seed) for seed in range(10)]
    found = run_episodes(rows, Batching(), self_play=True)
    assert [one.role for one in found] == [0, 1] * 10
    for sides in zip(found[::2], found[1::2], strict=True):
        game = vg.make("games/TicTacToe-v0").self_play()
        game.reset(seed=sides[0].row.seed)
        talk = {f"player_{side.role}": side.messages for side in sides}
        for role in game.agent_iter():
            observation, reward, terminated, _, _ = game.last()
            assert talk[role].pop(0)["content"] == observation
            if terminated:
                side = sides[int(role[-1])]
                assert (side.reward, side.success) == (reward, reward == 1)
            game.step(None if terminated else talk[role].pop(0)["content"])


def test_a_role_that_never_replied_has_no_trajectory():
    [only] = run_episodes([vg.TaskRow("games/Nim-v0")], lambda request: "junk", self_play=True)
    assert (only.role, only.success, only.turns[0].valid) == (0, False, False)
