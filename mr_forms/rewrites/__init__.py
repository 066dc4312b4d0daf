"""Reversible rewrites that make a notation easier to learn. Each module of `rules` is one."""

from mr_forms.rewrites.chain import Chain, fit_rewrites
from mr_forms.rewrites.rewrite import rewrite_names
from mr_forms.rewrites.undoing.form_items import RestoreError
from mr_forms.rewrites.undoing.restoring import undo

__all__ = ["Chain", "RestoreError", "fit_rewrites", "rewrite_names", "undo"]
