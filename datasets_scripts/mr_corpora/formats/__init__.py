"""Other tools' training files, each recognised from what it holds. They give utterances with JSON calls."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mr_corpora.files import Reading, Table, read_table, table_rows, text_of
from mr_corpora.files.cells import refuse_unsuitable
from mr_corpora.files.names import PREDICTED, is_form_name, singular
from mr_corpora.files.text import describe, read_unpacked, unpacked_name
from mr_corpora.formats import chats, massive, rasa, tagged
from mr_corpora.formats.calls import Contents
from mr_corpora.splits import TRAIN, split_named
from mr_forms import MrkitError
from mr_forms.errors import listing

logger = logging.getLogger("mrkit")

__all__ = ["Contents", "content_of", "folder_splits", "read_path", "report_unread", "table_contents"]

# How much of a file is looked at to recognise it.
_HEAD = 100_000
_CHAT_KEY = re.compile(rf'"({"|".join(chats.KEYS)})"\s*:\s*"?\[\s*\{{')


def read_path(path: str, content: bytes | None, reading: Reading) -> Contents:
    """A file, whose `content` the caller may have read already, or a folder that `folder_splits` gave."""
    folder = Path(path).expanduser()
    if folder.name == tagged.WORDS and not reading.column and (folder.parent / tagged.TAGS).is_file():
        folder = folder.parent
    if path == "-" or not folder.is_dir():
        return content_of(read_unpacked(path) if content is None else content, describe(path), reading)
    if (folder / tagged.WORDS).is_file():
        return _checked(tagged.read_folder(folder, reading.encoding), path, reading)
    if texts := rasa.files_in(folder, reading.encoding):
        return _checked(rasa.read(texts), path, reading)
    raise MrkitError(f"{path} is a folder, with neither {tagged.WORDS} nor Rasa's NLU files in it.")


def folder_splits(folder: Path) -> dict[str, str]:
    """The folder of each split. Empty unless it holds rows, or has such folders named after splits."""
    if (folder / tagged.WORDS).is_file():
        return {TRAIN: str(folder)}
    inner = {split_named(path.parent.name): str(path.parent) for path in sorted(folder.glob(f"*/{tagged.WORDS}"))}
    if splits := {split: path for split, path in inner.items() if split}:
        return splits
    # Rasa's files may lie deeper, but a search of any folder that is named by mistake could take minutes.
    return {TRAIN: str(folder)} if any(folder.glob("*.y*ml")) or any(folder.glob("*/*.y*ml")) else {}


def report_unread(folder: Path, splits: Mapping[str, str]) -> None:
    """Of the folders of tagged words in it, those that `folder_splits` did not take."""
    inner = sorted(path.parent for path in folder.glob(f"*/{tagged.WORDS}"))
    if unread := [path.name for path in inner if str(path) not in splits.values()]:
        logger.warning("%s: left out the folders %s. Give one with ,dev= or ,test=.", folder, listing(unread))


def content_of(content: bytes, name: str, reading: Reading) -> Contents:
    """What a file's bytes hold. With a `column`, it is read as a plain table."""
    text = text_of(content, name, reading)
    if text is not None and not reading.column:
        head, suffix = text[:_HEAD], unpacked_name(name).suffix.lower()
        if rasa.is_rasa(head, suffix):
            return _checked(rasa.read({name: text}), name, reading)
        if tagged.is_conll(head, suffix):
            return _checked(tagged.read_conll(text, name), name, reading)
        # Naming a column keeps these rows from passing for JSON forms.
        chat = _CHAT_KEY.search(head)
        column = f"{chat[1]}.0" if chat else massive.INTENT if massive.is_hinted(head) else None
        if column and (found := _recognised(read_table(content, name, replace(reading, column=column)), reading)):
            return found
    return table_contents(read_table(content, name, reading), reading)


def table_contents(table: Table, reading: Reading) -> Contents:
    return _recognised(table, reading) or Contents(table_rows(table, reading))


def _recognised(table: Table, reading: Reading) -> Contents | None:
    if reading.column or reading.utterance or any(_holds_forms(name, reading) for name in table.header):
        return None
    found = chats.read(table, reading) or massive.read(table)
    return found and _checked(found, table.name, reading)


def _holds_forms(name: str, reading: Reading) -> bool:
    """Such a column outranks the format. Predictions may have been added to the very rows of their references."""
    if PREDICTED.marks(name):
        return reading.predictions
    return is_form_name(name) and singular(name) != "query"


def _checked(contents: Contents, name: str, reading: Reading) -> Contents:
    if not (contents.rows if reading.predictions else contents.kept):
        raise MrkitError(f"{name} holds no forms.")
    refuse_unsuitable(contents.kept, name, reading)
    return contents
