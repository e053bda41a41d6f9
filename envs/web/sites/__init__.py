"""The generated web applications."""
