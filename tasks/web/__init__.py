"""Generators of the web sites' contents and of the tasks set on them."""
