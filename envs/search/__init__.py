"""The `search/` environments."""
