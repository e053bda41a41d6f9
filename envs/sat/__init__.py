"""The `sat/` environments."""
