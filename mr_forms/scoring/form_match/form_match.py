"""The script that `evaluate.load` runs. The metric itself is in mrkit, which must be installed."""

from mr_forms.scoring.evaluate_module import FormMatch

__all__ = ["FormMatch"]
