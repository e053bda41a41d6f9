"""What every layer shares: environments, verdicts, replies, tools, seeds and the registry."""
