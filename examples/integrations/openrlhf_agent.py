"""The file to give to OpenRLHF's --train.agent_func_path. Register your own environments here."""

from verdictgym.integrations.openrlhf import AgentExecutor

__all__ = ["AgentExecutor"]
