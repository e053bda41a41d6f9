"""Each generated answer is worked out again from the question's text, by other means."""

import itertools
import math
import re
from fractions import Fraction

import pytest
import sympy
from latex2sympy2_extended import latex2sympy

import verdictgym as vg

X = sympy.Symbol("x")
NAMES = ["Arithmetic", "Algebra", "NumberTheory", "Counting", "Calculus"]


def tasks(name, count=12, **options):
    env = vg.make(f"math/{name}-v0", **options)
    for seed in range(count):
        env.reset(seed=seed)
        yield env.task.question, env.task.reference


def number(latex):
    return Fraction(re.sub(r"\\frac{(\d+)}{(\d+)}", r"\1/\2", latex))


def expression(latex):
    parsed = latex2sympy(re.sub(r"([\dx}])(e\^|\\frac)", r"\1 \\cdot \2", latex))
    return parsed.subs({symbol: sympy.Symbol(symbol.name) for symbol in parsed.free_symbols})


def equation(latex):
    left, right = latex.split("=")
    return expression(left) - expression(right)


@pytest.mark.parametrize("options", [{"difficulty": 1}, {"terms": 300}, {"operators": "/"}])
def test_arithmetic_agrees_with_python(options):
    for question, answer in tasks("Arithmetic", 50, **options):
        text = re.sub(r"\d+", r"F(\g<0>)", re.search(r"Compute (.*?)\.", question)[1])
        assert eval(text, {"F": Fraction}) == number(answer)


def test_a_very_long_expression_is_posed_and_judged():
    env = vg.make("math/Arithmetic-v0", terms=20_000, difficulty=1)
    assert len(re.findall(r"\d+", env.reset(seed=0)[0])) == 20_000
    assert env.step(env.oracle_action())[1] == 1


@pytest.mark.parametrize("kind", ["linear", "polynomial"])
def test_roots_agree_with_sympy(kind):
    for question, answer in tasks("Algebra", kind=kind, difficulty=0.8):
        roots = sympy.solve(equation(re.search(r"\$([^$]*=[^$]*)\$", question)[1]), X)
        assert sorted(roots) == list(map(number, answer.split(", ")))


def test_a_system_has_exactly_the_given_solution():
    for question, answer in tasks("Algebra", kind="system", magnitude=2):
        equations = [equation(text) for text in re.findall(r"\$(.*)\$", question)]
        (solution,) = sympy.solve(equations, dict=True)
        assert {f"{name}={value}" for name, value in solution.items()} == set(answer.split(", "))


def share(outcomes, test):
    outcomes = list(outcomes)
    return Fraction(sum(map(test, outcomes)), len(outcomes))


def paths(width, height, x, y):
    if (width, height) == (x, y) or min(width, height) < 0:
        return 0
    return (width == height == 0) + paths(width - 1, height, x, y) + paths(width, height - 1, x, y)


BRUTE_FORCE = {
    "gcd": lambda a, b: max(d for d in range(1, a + 1) if a % d == b % d == 0),
    "lcm": lambda a, b: next(m for m in itertools.count(a, a) if m % b == 0),
    "power": lambda a, k, m: a**k % m,
    "inverse": lambda a, _, m: next(x for x in itertools.count(1) if a * x % m == 1),
    "congruences": lambda a, m, b, n: next(
        x for x in itertools.count(1) if (x % m, x % n) == (a, b)
    ),
    "divisor_sum": lambda n: sum(d for d in range(1, n + 1) if n % d == 0),
    "totient": lambda _, n, __: sum(math.gcd(k, n) == 1 for k in range(1, n + 1)),
    "factorial": lambda p, n: sympy.multiplicity(p, math.factorial(n)),
    "committee": lambda size, teachers, students, least: sum(
        sum(member < teachers for member in chosen) >= least
        for chosen in itertools.combinations(range(teachers + students), size)
    ),
    "distribution": lambda coins, children, least: sum(
        sum(shares) == coins
        for shares in itertools.product(range(least, coins + 1), repeat=children)
    ),
    "paths": lambda _, __, *rest: paths(*rest),
    "multiples": lambda _, n, *ds: sum(all(k % d for d in ds) for k in range(1, n + 1)),
    "dice": lambda dice, _, sides, total: share(
        itertools.product(range(1, sides + 1), repeat=dice), lambda roll: sum(roll) == total
    ),
    "urn": lambda red, blue, drawn, wanted: share(
        itertools.combinations(range(red + blue), drawn),
        lambda balls: sum(ball < red for ball in balls) == wanted,
    ),
    "coin": lambda heads, sides, flips, least: share(
        itertools.product(range(sides), repeat=flips),
        lambda faces: sum(face < heads for face in faces) >= least,
    ),
}


@pytest.mark.parametrize("kind", BRUTE_FORCE)
def test_counts_and_remainders_agree_with_brute_force(kind):
    name = "NumberTheory" if list(BRUTE_FORCE).index(kind) < 8 else "Counting"
    for question, answer in tasks(name, 25, kind=kind, difficulty=0.05):
        assert BRUTE_FORCE[kind](*map(int, re.findall(r"\d+", question))) == number(answer)


def test_arrangements_agree_with_brute_force():
    for question, answer in tasks("Counting", kind="arrangements", items=7):
        word = re.search(r"([A-F]+)\?", question)[1]
        assert len(set(itertools.permutations(word))) == int(answer)


def test_derivatives_agree_with_sympy():
    for question, answer in tasks("Calculus", 20, kind="derivative", difficulty=0.8):
        gap = expression(re.search(r"= (.*)\$", question)[1]).diff(X) - expression(answer)
        assert abs(gap.subs(X, sympy.Rational(3, 7)).evalf(30)) < 1e-15, question


@pytest.mark.parametrize(
    ("kind", "pattern", "solve"),
    [
        ("slope", r"= (.*?)\$.*\((.*)\)", lambda f, x: f.diff(X).subs(X, x)),
        ("integral", r"_{(.*?)}\^{(.*?)} \((.*)\)", lambda a, b, f: f.integrate((X, a, b))),
        ("limit", r"to (.*?)} (.*)\$", lambda x, f: sympy.cancel(f.doit()).subs(X, x)),
    ],
)
def test_calculus_values_agree_with_sympy(kind, pattern, solve):
    for question, answer in tasks("Calculus", 8, kind=kind):
        assert solve(*map(expression, re.search(pattern, question).groups())) == number(answer)


RESTATEMENTS = {
    "Arithmetic": lambda q: re.search(r"Compute (.*?)\.", q)[1],
    "Algebra": lambda q: ", ".join(re.findall(r"\$([^$]*=[^$]*)\$", q)),
    "Calculus": lambda q: re.sub(r"^f\(x\) = (.*)", r"\\frac{d}{dx}(\1)", q.split("$")[1]),
}


@pytest.mark.parametrize("name", RESTATEMENTS)
@pytest.mark.parametrize("difficulty", [0, 0.5])
def test_restating_the_question_earns_nothing(name, difficulty):
    env = vg.make(f"math/{name}-v0", difficulty=difficulty)
    for seed in range(100):
        env.reset(seed=seed)
        restated = RESTATEMENTS[name](env.task.question)
        assert env.step(f"\\boxed{{{restated}}}")[1] == 0, restated


@pytest.mark.parametrize("name", NAMES)
def test_the_oracle_succeeds_on_many_seeds(name):
    env = vg.make(f"math/{name}-v0", difficulty=0.9)
    for seed in range(300):
        env.reset(seed=seed)
        assert env.step(env.oracle_action())[1] == 1, env.task


@pytest.mark.parametrize(("reward", "paid"), [("outcome", [1, 1, 1]), ("dense", [1, 2 / 3, 1 / 3])])
def test_a_wrong_answer_is_only_told_to_try_again(reward, paid):
    env = vg.make("math/Arithmetic-v0", max_turns=3, reward=reward)
    for misses, expected in enumerate(paid):
        env.reset(seed=0)
        for _ in range(misses):
            assert env.step("\\boxed{0.123}")[:3] == ("Incorrect. Try again.", 0, False)
        assert env.step(env.oracle_action())[1] == pytest.approx(expected)


def test_an_unmarked_answer_counts_only_when_not_strict():
    for strict in (True, False):
        env = vg.make("math/NumberTheory-v0", strict=strict)
        env.reset(seed=0)
        _, reward, _, _, info = env.step(f"The answer is {env.oracle_move()}.")
        assert (reward, info["valid"]) == (float(not strict), not strict)


def test_under_dense_reward_a_turn_with_no_answer_is_not_free():
    env = vg.make("math/Arithmetic-v0", max_turns=4, reward="dense")
    env.reset(seed=0)
    env.step("Let me think.")
    assert env.step(env.oracle_action())[1] == 0.75


@pytest.mark.parametrize("box", ["\\boxed {%s}", "\\fbox{%s}", "$\\boxed %s$"])
def test_every_box_that_the_verifier_reads_is_an_answer(box):
    env = vg.make("math/NumberTheory-v0")
    env.reset(seed=0)
    assert env.fork().step(box % 1234567)[1] == 0
    assert env.step(box % env.oracle_move())[1] == 1
