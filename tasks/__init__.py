"""Where problems come from: seeded generators, and readers of data sets."""
