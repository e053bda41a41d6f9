"""Text-to-SQL tasks: generated ones, and the files of Spider and BIRD."""
