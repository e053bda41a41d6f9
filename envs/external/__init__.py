"""The `external/` environments."""
