"""The multi-task pointer parser. Importing it registers it with transformers' Auto classes.

Its text side, its search and its ONNX engine need no torch, so the model is imported only once transformers is.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from pointer_parser.registration import register_with_transformers

if TYPE_CHECKING:
    from pointer_parser.configuration_pointer import PointerParserConfig
    from pointer_parser.modeling_pointer import PointerParser
    from pointer_parser.processing_pointer import PointerProcessor

__all__ = ["PointerParser", "PointerParserConfig", "PointerProcessor"]

_MODULES = {
    "PointerParser": "modeling_pointer",
    "PointerParserConfig": "configuration_pointer",
    "PointerProcessor": "processing_pointer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


register_with_transformers()
