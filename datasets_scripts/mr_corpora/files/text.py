"""Bytes to text."""

from __future__ import annotations

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import webencodings

from mr_forms import MrkitError
from mr_forms.errors import Cause, shorten

GZIP_START = b"\x1f\x8b"
MAX_UNPACKED = 500_000_000


def decode(content: bytes, name: str, encoding: str | None = None, may_name_encoding: bool = False) -> str:
    """Text with `\\n` line ends. A byte-order mark outranks `encoding`, which is UTF-8 unless given."""
    cause = Cause.ENCODING if may_name_encoding else None
    try:
        codec = codecs.lookup(encoding or "utf-8")
        text: str = webencodings.decode(content, webencodings.Encoding(codec.name, codec), errors="strict")[0]
    except LookupError:
        raise MrkitError(f"Unknown encoding '{shorten(str(encoding))}'. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"{name}, line {line}: the text is not {error.encoding}. Save it as UTF-8."
        raise MrkitError(problem, cause=cause, choices=["cp1252"]) from None
    if "\0" in text:
        problem = f"{name} holds zero bytes. If it is text, save it as UTF-8."
        raise MrkitError(problem, cause=cause, choices=["utf-16"])
    return text.replace("\r\n", "\n").replace("\r", "\n")


def describe(path: str) -> str:
    return "standard input" if path == "-" else path


def read_bytes(path: str | Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise MrkitError(f"Cannot read {shorten(str(path), 200)}: {error.strerror}.") from None


def read_unpacked(path: str) -> bytes:
    """A file's bytes, unpacked if it is compressed with gzip."""
    content = read_bytes(path)
    if not content.startswith(GZIP_START):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_UNPACKED + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise MrkitError(f"{describe(path)} cannot be unpacked, as it is damaged or cut off: {error}.") from None
    if len(content) > MAX_UNPACKED:
        raise MrkitError(f"{describe(path)} unpacks past the limit of {MAX_UNPACKED / 1e6:g} MB. Unpack it yourself.")
    return content


def unpacked_name(name: str) -> Path:
    return Path(name[:-3] if name.lower().endswith(".gz") else name)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Unlike `splitlines`, this counts lines as an editor does."""
    return enumerate(text.removesuffix("\n").split("\n"), 1)
