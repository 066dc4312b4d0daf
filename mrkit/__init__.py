"""The command line, serving, publishing and the papers' experiments."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from mr_forms.version import VERSION as __version__

if TYPE_CHECKING:
    from pointer_parser.parsing import Parser

__all__ = ["__version__", "load_parser"]


def load_parser(
    folder: str | os.PathLike[str], device: str | None = None, lexicon: str | os.PathLike[str] | None = None
) -> Parser:
    """A checkpoint or an export, as a callable with the pipeline's options and fields. A Hub id will do too.

    `lexicon` is a file of known values.
    """
    from mrkit.extras import engine_of, require
    from pointer_parser import loading

    found = loading.find_folder(folder)
    require(engine_of(found))
    return loading.load_parser(found, device, lexicon)
