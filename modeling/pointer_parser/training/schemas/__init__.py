"""A JSON task's schema: read from the user's file, or inferred from the rows."""
