"""Policies, and the runner that plays episodes with them."""
