"""The `sql/` environments."""
