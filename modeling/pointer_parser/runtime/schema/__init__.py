"""What a JSON task's forms may be, and a form as data."""
