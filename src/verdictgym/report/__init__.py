"""Statistics and HTML reports."""
