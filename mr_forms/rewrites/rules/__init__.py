"""One module for each rewrite, named after it. Its `REWRITE` is the class."""
