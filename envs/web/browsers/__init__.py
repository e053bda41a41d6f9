"""The browsers that web environments are played through."""
