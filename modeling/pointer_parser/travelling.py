"""The code that a saved parser carries, so that it runs where mrkit is not installed."""

from __future__ import annotations

import inspect
import re
from pathlib import Path

from .form_tokens import Notation


def checkpoint_code() -> dict[str, Path]:
    return _code_of(Path(__file__).with_name("modeling_pointer.py"))


def export_code() -> dict[str, Path]:
    return _code_of(Path(__file__).with_name("onnx_engine.py")) | _code_of(
        Path(__file__).with_name("pointer_runtime.py")
    )


def _code_of(module: Path) -> dict[str, Path]:
    """A module and all the siblings that it needs: each one's name, and where it comes from."""
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        path = waiting.pop()
        if path.name not in found:
            found[path.name] = path
            imported = re.findall(r"^from \.(\w+) import", path.read_text(encoding="utf-8"), re.MULTILINE)
            waiting += [path.with_name(f"{name}.py") for name in imported]
    return found | {"form_tokens.py": Path(inspect.getfile(Notation))}
