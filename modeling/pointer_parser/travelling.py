"""The code that a saved parser carries, so that it runs where mrkit is not installed."""

from __future__ import annotations

import inspect
import re
from pathlib import Path

from .form_tokens import Notation
from .restoring import undo


def checkpoint_code() -> dict[str, Path]:
    return _code_of(Path(__file__).with_name("modeling_pointer.py"))


def export_code() -> dict[str, Path]:
    return _code_of(Path(__file__).with_name("onnx_engine.py")) | _code_of(
        Path(__file__).with_name("pointer_runtime.py")
    )


def _code_of(module: Path) -> dict[str, Path]:
    """A module and all the siblings that it needs: each one's name, and where it comes from."""
    borrowed = {"form_tokens": Path(inspect.getfile(Notation)), "restoring": Path(inspect.getfile(undo))}
    found: dict[str, Path] = {}
    waiting = {module.stem: module}
    while waiting:
        name, path = waiting.popitem()
        if f"{name}.py" not in found:
            found[f"{name}.py"] = path
            for imported in re.findall(r"^from \.(\w+) import", path.read_text(encoding="utf-8"), re.MULTILINE):
                waiting[imported] = borrowed.get(imported, path.with_name(f"{imported}.py"))
    return found
