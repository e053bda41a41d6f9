"""Random expressions, printed by sympy, with sympy as the judge of what is equal."""

from random import Random

import pytest
import sympy

from verdictgym.verifiers.math import quick

X, Y = sympy.symbols("x y", real=True)
POINTS = [
    {X: sympy.Rational(a, 17), Y: sympy.Rational(b, 19)} for a, b in [(5, 31), (43, 7), (29, 53)]
]
UNARY = [
    lambda a: -a,
    lambda a: a**2,
    lambda a: a**3,
    lambda a: sympy.sqrt(a**2 + 1),
    lambda a: sympy.log(a**2 + 2),
    lambda a: sympy.exp(sympy.sin(a)),
    sympy.cos,
    sympy.atan,
]
BINARY = [lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / (b**2 + 1)]
REWRITES = [sympy.expand, sympy.together, sympy.factor_terms, sympy.expand_trig]
PRINTERS = [
    lambda expression: sympy.latex(expression, ln_notation=True),
    lambda expression: sympy.latex(
        expression, order="rev-lex", fold_short_frac=True, mul_symbol="dot"
    ),
    lambda expression: str(expression).replace("E", "e"),
]


def expression(rng, depth, leaves):
    if not depth:
        number = sympy.Rational(rng.randint(1, 12), rng.choice([1, 1, 2, 3, 7]))
        return rng.choice([number, number, sympy.pi, sympy.sqrt(rng.randint(2, 12)), *leaves])
    if rng.random() < 0.35:
        return rng.choice(UNARY)(expression(rng, depth - 1, leaves))
    operands = expression(rng, depth - 1, leaves), expression(rng, rng.randrange(depth), leaves)
    return rng.choice(BINARY)(*operands)


def near_misses(rng, original):
    yield original + sympy.Rational(1, 10 ** rng.randint(1, 60))
    yield original * (1 + sympy.Rational(1, 10 ** rng.randint(1, 60)))
    yield -original
    yield original.xreplace({X: Y, Y: X})
    yield original.replace(sympy.cos, sympy.sin)
    for number in sorted(original.atoms(sympy.Rational))[:2]:
        yield original.xreplace({number: number + 1})


def differ(one, other):
    gaps = ((one - other).evalf(100, subs=point, maxn=300) for point in POINTS)
    return any(gap.is_finite and abs(gap) > 1e-90 for gap in gaps)


def judge(rng, answer, reference):
    texts = [rng.choice(PRINTERS)(side) for side in (answer, reference)]
    return quick(f"\\boxed{{{texts[0]}}}", texts[1]).status, *texts


@pytest.mark.parametrize("leaves", [(), (X, X, Y, Y)], ids=["constants", "functions"])
def test_rewrites_are_accepted_and_no_near_miss_is(leaves):
    rng, misses = Random(len(leaves)), 0
    for _ in range(100):
        original = expression(rng, rng.randint(1, 3), leaves)
        outcome = judge(rng, rng.choice(REWRITES)(original), original)
        assert outcome[0] == "correct", outcome
        for miss in near_misses(rng, original):
            if differ(miss, original):
                misses += 1
                outcome = judge(rng, miss, original)
                assert outcome[0] == "incorrect", outcome
    assert misses > 300


def region(rng, depth):
    """A set of reals, as sympy holds it and as written."""
    if not depth:
        low, high = sorted(rng.sample(range(5), 2))
        opens = rng.random() < 0.5, rng.random() < 0.5
        text = f"{'[('[opens[0]]}{low}, {high}{'])'[opens[1]]}"
        return sympy.Interval(low, high, *opens), text
    (one, left), (other, right) = region(rng, depth - 1), region(rng, 0)
    operation, sign = rng.choice(
        [
            (sympy.Union, "cup"),
            (sympy.Union, "cup"),
            (sympy.Complement, "setminus"),
            (sympy.Intersection, "cap"),
        ]
    )
    return operation(one, other), f"\\left({left}\\right) \\{sign} {right}"


def test_operations_on_intervals_agree_with_sympy():
    rng = Random(0)
    regions = [region(rng, rng.randint(1, 2)) for _ in range(40)]
    equal = 0
    for one, answer in regions:
        assert quick(f"\\boxed{{{answer}}}", sympy.latex(one)).correct, answer
        for other, reference in regions:
            equal += one == other and answer != reference
            assert quick(f"\\boxed{{{answer}}}", reference).correct == (one == other), (
                answer,
                reference,
            )
    assert equal > 10
