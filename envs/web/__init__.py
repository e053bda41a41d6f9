"""The `web/` environments."""
