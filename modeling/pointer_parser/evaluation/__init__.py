"""Measuring a saved parser on held-out rows, and fitting its confidence and scope."""

from pointer_parser.evaluation.evaluator import evaluate

__all__ = ["evaluate"]
