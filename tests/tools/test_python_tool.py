import pickle

import pytest

import verdictgym as vg
from verdictgym.tools.python import PythonTool


def block(code):
    return f"```python\n{code}\n```"


@pytest.fixture
def env():
    with vg.make("math/Arithmetic-v0", tools=["python"]) as env:
        env.reset(seed=0)
        yield env


def test_math_becomes_tool_integrated_reasoning(env):
    assert env.step(block("x = 6"))[0] == "The code ran and printed nothing."
    assert env.step(block("print('is')\nx * 7") + "\nOutput: 41")[0] == "is\n42"
    assert env.step("Let me think.")[4]["valid"] is False
    assert env.step(env.oracle_action())[1] == 1
    env.reset(seed=1)
    assert "NameError" in env.step(block("x"))[0]


def test_a_fork_and_a_pickle_continue_from_the_same_state_apart(env):
    env.step(block("import random\nxs = [random.random(), *{'a', 'b', 'c'}]\n1 / 0"))
    with env.fork() as fork, pickle.loads(pickle.dumps(env)) as unpickled:
        seen = [one.step(block("xs.append(1); xs"))[0] for one in (fork, unpickled, env)]
    assert seen[0].endswith(", 1]")
    assert seen == seen[:1] * 3


@pytest.mark.parametrize("code", ["exit()", "import os; os.abort()", "while True: pass"])
def test_an_interpreter_that_the_code_ends_is_restarted_and_says_so(code):
    tool = PythonTool(timeout=0.2)
    tool.call({"code": "x = 1"})
    assert "restarted" in tool.call({"code": code})
    assert tool.call({"code": "'x' in dir()"}) == "False"
    tool.close()


def test_long_output_keeps_its_start_and_its_end():
    tool = PythonTool(max_output=200)
    seen = tool.call({"code": "print('start', 'x' * 10**6, object())"})
    tool.close()
    assert seen.startswith("start")
    assert seen.endswith("<object object at 0x...>")
    assert len(seen) < 300


@pytest.mark.parametrize("code", ["\0", "'\ud800'", "input()", "def f(): f()\nf()", "(" * 9999])
def test_odd_code_is_shown_its_error(env, code):
    observation, _, _, truncated, _ = env.step(block(code))
    assert not truncated
    assert "Error" in observation
