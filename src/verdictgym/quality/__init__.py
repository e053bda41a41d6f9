"""The environment audit and the verifier benchmarks."""
