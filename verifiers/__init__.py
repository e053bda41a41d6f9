"""Verifiers turn a response and a reference into a verdict."""
