"""In a saved parser, copies of the files in `mr_forms.rewrites.undoing` take the place of this one."""

from mr_forms.rewrites.undoing.restoring import RestoreError, undo

__all__ = ["RestoreError", "undo"]
