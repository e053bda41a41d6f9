"""Generators and solvers for the games."""
