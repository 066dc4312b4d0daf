"""A test that ISS could fail: many notations for the same questions, each learned at the same budget."""
