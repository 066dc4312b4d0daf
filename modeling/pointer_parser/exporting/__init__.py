"""Turning a trained parser into a folder that runs without torch."""

from pointer_parser.exporting.folder import export

__all__ = ["export"]
