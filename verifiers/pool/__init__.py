"""Runs the checks that are too slow or too risky for the caller's thread."""
