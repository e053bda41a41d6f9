"""Fuzzes the `math` verifier with atheris (`pip install atheris`).

    python benchmarks/fuzz_math.py -max_total_time=60 [other libFuzzer flags] [CORPUS_FOLDER]

A finding is an exception, an `error` caused by a response, or a check that takes over a second of
CPU. Each new kind is printed and the search goes on; add it to `FUZZ_FINDINGS` in the tests.
With `--hostile` it times the fixed hostile inputs instead.
"""

import re
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from math_inputs import HOSTILE, PIECES

# Coverage instrumentation slows the verifier several times over.
SLOW_SECONDS = 3.0
REFERENCES = [
    "2",
    "0.333",
    "x^2+1",
    "x=2, y=1",
    "[0, 1)",
    "y=2x",
    "30^\\circ",
    "5 cm",
    "1, 2",
    "(C)",
]
LEAVES = (
    r"""
    0;1;2;-1;0.5;0.0;3.1416;9999;10^{-999};1e300;x;y;n;e;i;\pi;\infty;C;R;f(x);x_1;\emptyset;
    \mathbb{R};\text{yes};12_3;\text{ABD};(C)
""".replace("\n    ", "")
    .strip()
    .split(";")
)
SHAPES = (
    r"""
    @+@;@-@;-@;(@)(@);\frac{@}{@};{@}^{@};\sqrt{@};\sqrt[@]{@};(@)!;(@)!!;|@|;\pm @;@\%;@^\circ;@:@;
    \sin(@);\tan(@);\ln(@);\log_{@}(@);\arccos(@);\coth(@);\arccot(@);\exp(@);\Gamma(@);\max(@,@);
    \gcd(@,@);\binom{@}{@};@\bmod @;\lfloor @\rfloor;\sum_{n=@}^{@}@;@,@;(@,@);[@,@);\{@,@\};@=@;
    x=@;x=@, y=@;@<@;@\le x<@;x\ne @;x\in @;@\approx @;@\cup @;@\setminus @;@\text{ or }@;
    @\text{ cm};@\text{ if }@;@\pmod{7};\text{max: }@;\begin{pmatrix}@\\@\end{pmatrix};(B) @;Im(@)
""".replace("\n    ", "")
    .strip()
    .split(";")
)
FORMS = ["<answer>{}</answer>", "\\boxed{{{}}}", "{}", "So the answer is {}"]


def text_of(data: bytes) -> str:
    """Low bytes are characters and high bytes are whole tokens, so that most inputs parse far."""
    return "".join(chr(byte) if byte < 128 else PIECES[(byte - 128) % len(PIECES)] for byte in data)


def formula_of(choices: Iterator[int], depth: int = 4) -> str:
    """A well-formed answer, which reaches the evaluator more often than a string of tokens does."""
    choice = next(choices, 0)
    if not depth or choice < 96:
        return LEAVES[choice % len(LEAVES)]
    return re.sub("@", lambda _: formula_of(choices, depth - 1), SHAPES[choice % len(SHAPES)])


def pair_of(data: bytes) -> tuple[str, str]:
    if data[0] > 127:
        choices = iter(data[2:])
        answer, reference = formula_of(choices), formula_of(choices)
        reference = f"{{{answer}}}" if data[0] > 224 else reference
    else:
        answer, own, reference = text_of(data[2:]).partition("\0")
        reference = reference if own else REFERENCES[data[0] % len(REFERENCES)]
    return FORMS[data[1] % len(FORMS)].format(answer), reference


def fuzz() -> None:
    import atheris

    with atheris.instrument_imports(include=["verdictgym.verifiers.math"]):
        from verdictgym.verifiers.math import quick
    seen = set()

    def test_one_input(data: bytes) -> None:
        if len(data) < 2:
            return
        response, reference = pair_of(data)
        start, finding = time.process_time(), None
        try:
            verdict = quick(response, reference, simplified=data[1] > 127)
            if verdict and verdict.status == "error" and quick("", reference).status != "error":
                finding = "error"
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            finding = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        if time.process_time() - start > SLOW_SECONDS:
            finding = f"slow {len(seen)}"
        if finding and finding not in seen:
            seen.add(finding)
            print(f"FINDING {finding}: {(response, reference)!a}", flush=True)

    atheris.Setup([sys.argv[0], "-max_len=96", *sys.argv[1:]], test_one_input)
    atheris.Fuzz()


def time_hostile_inputs() -> None:
    from verdictgym.verifiers.math import quick

    for name, (response, reference, _) in HOSTILE.items():
        start = time.process_time()
        status = quick(response, reference).status
        print(f"{name:24} {status:10} {1000 * (time.process_time() - start):7.1f} ms")


if __name__ == "__main__":
    time_hostile_inputs() if "--hostile" in sys.argv else fuzz()
