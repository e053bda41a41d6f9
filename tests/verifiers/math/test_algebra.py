import pytest

import verdictgym as vg
from verdictgym.verifiers.math import quick

MATRIX = "\\begin{{pmatrix}} {} & {} \\\\ {} & {} \\end{{pmatrix}}".format
PAIRS = [
    ("\\int_0^1 x^2 \\, dx", "\\frac{1}{3}", True),
    ("\\int_0^1 x^2 \\, dx", "0.3333", True),
    ("\\int_0^1 x^2 \\, dx", "0.33", False),
    ("\\frac{1}{3}", "\\int_0^1 x^2 \\, dx", True),
    ("x = \\int_0^1 t^2 \\, dt", "\\frac{1}{3}", True),
    ("\\lim_{x \\to 0} \\frac{\\sin x}{x}", "1", True),
    ("\\lim_{x \\to 0} \\frac{\\sin x}{x}", "0", False),
    ("\\frac{d}{dx} x^3", "3x^2", True),
    ("\\sum_{n=1}^{\\infty} \\frac{1}{n^2}", "\\frac{\\pi^2}{6}", True),
    ("\\int_0^1 10^{-30} \\, dx", "0", False),
    ("\\begin{vmatrix} 1 & 2 \\\\ 3 & 4 \\end{vmatrix}", "-2", True),
    (MATRIX(1, 1, 0, 1) + "^2", MATRIX(1, 2, 0, 1), True),
    ("\\int 7 \\unknown", "7", False),
    ("\\int 7 \\text{ or } 7", "7", False),
    ("\\int_0^1 x \\, dx, 7", "7", False),
    ("\\int $ 7 $", "7", False),
]


def test_calculus_and_matrix_algebra_go_to_a_worker_and_meet_the_same_rules():
    responses = [f"\\boxed{{{answer}}}" for answer, _, _ in PAIRS]
    references = [reference for _, reference, _ in PAIRS]
    assert list(map(quick, responses, references)) == [None] * len(PAIRS)
    verdicts = vg.verify_batch("math", responses, references, workers=1)
    assert [(a, v.status) for (a, _, _), v in zip(PAIRS, verdicts, strict=True)] == [
        (answer, "correct" if right else "incorrect") for answer, _, right in PAIRS
    ]


def test_algebra_without_end_is_a_timeout():
    assert vg.verify("math", "\\boxed{\\int_0^1 9^{9^{9^9}} dx}", "1").status == "timeout"


@pytest.mark.parametrize(
    "answer", ["\\text{no idea}", "\\frac{1}{", "3 +* 4", "\\unknown{3}", "__import__('os')"]
)
def test_prose_and_broken_formulas_never_go_to_a_worker(answer):
    assert not quick(f"<answer>{answer}</answer>", "3").correct
