"""Generators and readers of SAT problems."""
