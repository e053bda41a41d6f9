"""Programming tasks: generated programs and repositories, and readers of users' data sets."""
