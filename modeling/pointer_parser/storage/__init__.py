"""A parser's folder: its files, its record and its card."""
