"""In a saved parser, a copy of `mr_forms.notation` takes the place of this file."""

from mr_forms.notation import CLOSER, OPENER, Notation

__all__ = ["CLOSER", "OPENER", "Notation"]
