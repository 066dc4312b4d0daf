"""The multi-task pointer parser.

Its text side, its search and its ONNX engine need no torch. So `pointer_parser.model`, which registers the parser with
transformers, is imported only with one of the names here, or by a program that has imported transformers already.
"""

from __future__ import annotations

import importlib
import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pointer_parser.model import PointerParser, PointerParserConfig, PointerProcessor

__all__ = ["PointerParser", "PointerParserConfig", "PointerProcessor"]

# Each library reads its setting once, as it is imported. torch's exporter, too, may import onnxruntime.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module("pointer_parser.model"), name)


if sys.modules.get("transformers") and find_spec("torch"):
    importlib.import_module("pointer_parser.model")
