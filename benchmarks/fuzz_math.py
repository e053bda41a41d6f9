"""Fuzzes the `math` verifier with atheris (`pip install atheris`).

    python benchmarks/fuzz_math.py -max_total_time=60 [other libFuzzer flags] [CORPUS_FOLDER]

A finding is an exception, an `error` caused by a response, or a check that takes over a second of
CPU. Each new kind is printed and the search goes on; add it to `FUZZ_FINDINGS` in the tests.
With `--hostile` it times the fixed hostile inputs instead.
"""

import sys
import time
import traceback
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
FORMS = ["<answer>{}</answer>", "\\boxed{{{}}}", "{}", "So the answer is {}"]


def text_of(data: bytes) -> str:
    """Low bytes are characters and high bytes are whole tokens, so that most inputs parse far."""
    return "".join(chr(byte) if byte < 128 else PIECES[(byte - 128) % len(PIECES)] for byte in data)


def fuzz() -> None:
    import atheris

    with atheris.instrument_imports(include=["verdictgym.verifiers.math"]):
        from verdictgym.verifiers.math import quick
    seen = set()

    def test_one_input(data: bytes) -> None:
        if len(data) < 2:
            return
        answer, own, reference = text_of(data[2:]).partition("\0")
        reference = reference if own else REFERENCES[data[0] % len(REFERENCES)]
        response = FORMS[data[1] % len(FORMS)].format(answer)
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
