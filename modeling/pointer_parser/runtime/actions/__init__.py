"""A form as the actions that the decoder emits, and back."""
