"""Adapters for other trainers, one file a trainer."""
