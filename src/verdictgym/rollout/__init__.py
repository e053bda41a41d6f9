"""Policies, the episode runner, vector stepping, task sources and trajectories."""

from verdictgym.rollout.policy import (
    BatchPolicy,
    ContextFull,
    Generation,
    OraclePolicy,
    Policy,
    RandomPolicy,
    Request,
)
from verdictgym.rollout.runner import run_episodes, run_episodes_async
from verdictgym.rollout.trajectory import Trajectory, Turn

__all__ = [
    "BatchPolicy",
    "ContextFull",
    "Generation",
    "OraclePolicy",
    "Policy",
    "RandomPolicy",
    "Request",
    "Trajectory",
    "Turn",
    "run_episodes",
    "run_episodes_async",
]
