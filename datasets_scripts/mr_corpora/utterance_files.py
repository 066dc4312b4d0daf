"""A file of utterances that have no forms."""

from __future__ import annotations

import re

from mr_corpora.files import Reading, read_content
from mr_corpora.files.names import UTTERANCES
from mr_corpora.files.text import decode, describe, read_unpacked, unpacked_name
from mr_forms import MrkitError, get_formalism

_NAMES = "|".join(sorted(UTTERANCES))
_IN_HEADER = re.compile(rf'\A\s*(?:[^\n]*[,;\t|])?[ "]*({_NAMES})[ "]*(?:[,;\t|]|$)', re.IGNORECASE | re.MULTILINE)
_AS_KEY = re.compile(rf'"({_NAMES})"\s*:', re.IGNORECASE)


def read_utterances(path: str, encoding: str | None = None) -> list[str]:
    """One a line, a JSON list, or the column of a table that is named as utterances are."""
    content, name = read_unpacked(path), describe(path)
    text = decode(content, name, encoding, may_name_encoding=True)
    is_plain = unpacked_name(name).suffix.lower() not in (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
    if named := _IN_HEADER.search(text) or _AS_KEY.search(text[:10_000]):
        reading = Reading(column=named[1], encoding=encoding, formalism=get_formalism("text"))
        found = [row.target for row in read_content(content, name, reading)]
    elif is_plain:
        found = text.split("\n")
    else:
        reading = Reading(column="1", encoding=encoding, formalism=get_formalism("text"))
        found = [row.target for row in read_content(content, name, reading)]
    if utterances := [utterance.strip() for utterance in found if any(map(str.isalnum, utterance))]:
        return utterances
    raise MrkitError(f"{name} holds no utterances.")
