"""Tools that any environment can be handed by name."""
