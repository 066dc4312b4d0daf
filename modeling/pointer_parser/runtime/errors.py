"""The one error that a saved parser raises."""


class InputError(ValueError):
    """A mistake in what the parser was given. The message names the cause and the fix."""
