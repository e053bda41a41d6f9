import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

import planted_envs
import verdictgym as vg

pytestmark = pytest.mark.usefixtures("own_registry")


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("math/Arithmetics-v0", {}, "Did you mean 'math/Arithmetic-v0'"),
        ("math/Arithmetic-v0", {"dificulty": 1}, "Did you mean 'difficulty'"),
        ("math/Arithmetic-v0", {"terms": "many"}, "must be a whole number, not 'many'"),
        ("math/Arithmetic-v0", {"difficulty": 2}, "from 0 to 1"),
        ("math/Arithmetic-v0", {"difficulty": float("nan")}, "from 0 to 1"),
        ("math/Arithmetic-v0", {"split": "dev"}, "'train' or 'test'"),
        ("math/Arithmetic-v0", {"tools": ["pyhton"]}, "Did you mean 'python'"),
        ("math/Arithmetic-v0", {"z" * 10**6: 1}, "option 'z{100}…'"),
        ("math/Dataset-v0", {}, "needs the option 'tasks'"),
    ],
)
def test_a_mistake_is_named_with_its_fix(env_id, options, message):
    with pytest.raises(vg.UsageError, match=message):
        vg.make(env_id, **options)


def test_registered_options_are_defaults_and_gymnasium_knows_the_id():
    vg.register("mine/Double-v0", planted_envs.Doubling, tags=["no-split"], max_turns=5)
    assert vg.make("mine/Double-v0").max_turns == 5
    assert gymnasium.make("verdictgym:mine/Double-v0", max_turns=7).max_turns == 7
    assert [(spec.id, spec.tags) for spec in vg.list_envs("mine")] == [
        ("mine/Double-v0", ("no-split",))
    ]


def test_gymnasium_may_pass_its_empty_render_mode():
    assert gymnasium.make("verdictgym:math/Algebra-v0", render_mode=None).options == {}


def test_a_spec_stored_as_json_builds_the_same_environment():
    env = vg.make("games/Wordle-v0", difficulty=0.2, max_turns=9)
    again = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert (again.max_turns, again.reset(seed=3)) == (9, env.reset(seed=3))


def test_an_id_cannot_be_taken_over():
    with pytest.raises(vg.UsageError, match="already registered"):
        vg.register("math/Arithmetic-v0", planted_envs.Doubling)


def test_a_registry_with_a_bad_entry_names_it_and_registers_nothing(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("- {id: mine/A-v0, entry_point: 'a:A'}\n- {id: mine/B-v0, entrypoint: 'b:B'}")
    with pytest.raises(vg.UsageError, match=r"entry 2: .* Did you mean 'entry_point'"):
        vg.load_registry(path)
    assert "mine" not in {spec.domain for spec in vg.list_envs()}


def python(code, *paths):
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, paths))} if paths else None
    return subprocess.check_output([sys.executable, "-P", "-c", code], env=env, text=True).strip()


def test_an_installed_package_adds_environments_by_entry_point(tmp_path):
    info = tmp_path / "plugin-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[verdictgym.envs]\nmy/Two-v0 = planted_envs:Doubling")
    code = "import verdictgym as vg; print(vg.make('my/Two-v0').reset(seed=0)[0])"
    assert python(code, tmp_path, Path(planted_envs.__file__).parent).startswith("Double ")


def test_importing_loads_nothing_heavy():
    loaded = python("import sys, verdictgym; print(*sys.modules)").split()
    assert not {"sympy", "torch", "openai", "verdictgym.envs"} & set(loaded)
