"""A parser behind HTTP."""

from mrkit.serving.app import build_app
from mrkit.serving.server import serve

__all__ = ["build_app", "serve"]
