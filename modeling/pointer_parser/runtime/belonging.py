"""Whether a tokenizer belongs to a parser's weights."""

from __future__ import annotations

import zlib
from typing import Any

from pointer_parser.runtime.errors import InputError

_SAMPLED_TOKENS = 500


def tokenizer_checksum(tokenizer: Any) -> str:
    """Of a sample of a `tokenizers.Tokenizer`'s vocabulary, since all of it would slow every start."""
    size = tokenizer.get_vocab_size(with_added_tokens=False)
    tokens = [tokenizer.id_to_token(index) for index in range(0, size, size // _SAMPLED_TOKENS + 1)]
    return f"{zlib.crc32(ascii([size, *tokens]).encode()):08x}"


def check_tokenizer(tokenizer: Any, checksum: str | None) -> None:
    """Formats 1 and 2 have no checksum."""
    if checksum and checksum != tokenizer_checksum(tokenizer):
        raise InputError("The tokenizer is another parser's. Put this one's own tokenizer.json back in its folder.")
