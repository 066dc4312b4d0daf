"""Registering with transformers' Auto classes, whether the user imports transformers before this package or after."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import ModuleType


def register_with_transformers() -> None:
    if sys.modules.get("transformers"):
        _register()
    else:
        sys.meta_path.insert(0, _Watcher())


def _register() -> None:
    if find_spec("torch") is None:
        return
    # By name, since this is the one place where the package's light half reaches its torch half.
    model = importlib.import_module("pointer_parser.modeling_pointer").PointerParser
    transformers = importlib.import_module("transformers")
    transformers.AutoConfig.register(model.config_class.model_type, model.config_class, exist_ok=True)
    transformers.AutoModelForSeq2SeqLM.register(model.config_class, model, exist_ok=True)


class _Watcher:
    """An import hook that registers once transformers is imported, and none of our modules is still half loaded."""

    def __init__(self) -> None:
        self._loading = 0
        self._is_done = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if self._is_done or not (name == "transformers" or name.startswith("pointer_parser.")):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            self._loading += 1
            try:
                execute(module)
            finally:
                self._loading -= 1
            if not self._loading and not self._is_done and sys.modules.get("transformers"):
                self._is_done = True
                _register()

        spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
