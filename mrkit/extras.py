"""What a command says when the optional packages that it needs are missing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from mr_forms import MrkitError

# What each kind of work imports, and the extra that installs it.
_NEEDS = {
    "parser": ("parser", ("torch", "transformers", "accelerate")),
    "export": ("parser", ("onnx", "onnxscript", "onnxruntime")),
    "runtime": ("runtime", ("onnxruntime", "tokenizers")),
    "serve": ("runtime", ("fastapi", "uvicorn")),
    "demo": ("demo", ("gradio",)),
}


def engine_of(model: str | os.PathLike[str]) -> str:
    """The kind of work that running this parser is."""
    from pointer_parser.storage.loading import find_folder, is_export

    # With no engine at all, that is the first thing to say, and nothing need be downloaded for it.
    if not (find_spec("torch") or find_spec("onnxruntime")) and not is_export(Path(model).expanduser()):
        return "parser"
    return "runtime" if is_export(find_folder(model)) else "parser"


def require(*works: str) -> None:
    # The extra `parser` includes `runtime`, so naming it first saves a second install.
    for extra, modules in sorted(map(_NEEDS.__getitem__, works), key=lambda need: need[0] == "runtime"):
        if missing := [name for name in modules if find_spec(name) is None]:
            raise MrkitError(
                f"This command needs the '{extra}' extra, but {missing[0]} is not installed. "
                f"In mrkit's folder, run pip install '.[{extra}]'. From a wheel or a URL, install mrkit[{extra}]."
            )


@contextmanager
def needing(*works: str) -> Iterator[None]:
    """Around code that uses the parser. Its input errors cannot derive from ours, as its files travel alone."""
    from pointer_parser.runtime.errors import InputError

    require(*works)
    if "parser" in works:
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
    try:
        yield
    except InputError as error:
        raise MrkitError(str(error)) from None
