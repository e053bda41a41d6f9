"""One lazy client for OpenAI-compatible endpoints, for the judge and the policies."""

from verdictgym.llm.client import Completion, Endpoint, Refused

__all__ = ["Completion", "Endpoint", "Refused"]
