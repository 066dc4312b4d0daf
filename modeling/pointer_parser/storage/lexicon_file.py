"""Reading a lexicon from a user's file."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import re

from mr_corpora.files import Reading, read_content
from mr_corpora.files.names import fold
from mr_corpora.files.text import describe, read_unpacked
from mr_forms import MrkitError
from mr_forms.errors import listing
from pointer_parser.runtime.errors import InputError
from pointer_parser.runtime.lexicon_rows import lexicon_of
from pointer_parser.runtime.text.lexicon import Lexicon

logger = logging.getLogger("mrkit")

MOST_BYTES = 50_000_000
_NESTED = re.compile(r"""\[\s*["'\]\d].*(?<=\])|\{\s*["'].*\}""", re.DOTALL)


def checksum(lexicon: Lexicon) -> str:
    return "sha256:" + hashlib.sha256(json.dumps(lexicon.to_data()).encode()).hexdigest()[:12]


def read_lexicon(path: str | os.PathLike[str]) -> Lexicon:
    name, content = describe(os.fspath(path)), read_unpacked(os.fspath(path))
    if len(content) > MOST_BYTES:
        raise MrkitError(f"{name} has {len(content) / 1e6:.0f} MB. A lexicon may have {MOST_BYTES / 1e6:g} MB at most.")
    try:
        rows = read_content(content, name, Reading(column="value", utterance="slot"))
    except MrkitError as error:
        cause = error.problem.replace("holds no forms", "holds no entries")
        raise MrkitError(f"{cause} A lexicon has the columns slot, value and, if you like, synonym.") from None

    def place(index: int) -> str:
        return rows[index].place

    columns = {fold(column): column for column in rows[0].columns if not column.isdecimal()}
    synonyms = columns.pop("synonym", "") or columns.pop("synonyms", "")
    if others := [column for folded, column in columns.items() if folded not in ("slot", "value")]:
        logger.warning("%s: only slot, value and synonym are read, and not %s.", name, listing(others))
    cells = [(row.utterance, row.target, row.columns.get(synonyms, "")) for row in rows]
    for index, (_, value, synonym) in enumerate(cells):
        if _NESTED.fullmatch(value) or _NESTED.fullmatch(synonym):
            raise MrkitError(f"{place(index)}: a cell holds a list or an object. Give one value and one synonym a row.")
    try:
        return lexicon_of(cells, place)
    except InputError as error:
        raise MrkitError(str(error)) from None
