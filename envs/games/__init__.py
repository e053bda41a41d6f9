"""The `games/` environments."""
