"""With this file on PYTHONPATH, verifiers knows the taskset `verdictgym-taskset`.

Register your own environments here.
"""

from verdictgym.integrations.prime import ChatHarness, GymEnv, GymTaskset

__all__ = ["ChatHarness", "GymEnv", "GymTaskset"]
