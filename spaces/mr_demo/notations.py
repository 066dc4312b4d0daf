"""The rows that are compared or advised on. A visitor's text is only ever content: never a path or a grammar's name."""

from __future__ import annotations

import logging
from functools import cache
from typing import NamedTuple

from mr_corpora.catalog import CORPORA
from mr_corpora.rows import Row
from mr_corpora.source import parse_sources
from mr_corpora.source_kinds import CorpusSource
from mr_forms import MrkitError, formalism_names

logger = logging.getLogger("mrkit")

COMPARABLE = [name for name, corpus in CORPORA.items() if not corpus.default]
FORMALISMS = [name for name in formalism_names() if name != "text"]


class Notation(NamedTuple):
    mr: str
    rows: list[Row]
    # How a command names these rows.
    source: str = "FILE"
    # The format in which they are handed back.
    suffix: str = ".jsonl"
    # False if their licence forbids handing them out.
    may_share: bool = True


Notations = dict[str, Notation]


def corpus_notations(corpus: str) -> Notations:
    if corpus not in COMPARABLE:
        raise MrkitError(f"Choose one of: {', '.join(COMPARABLE)}.")
    try:
        return _read(corpus)
    except MrkitError as error:
        # Its remedy is for whoever runs the server.
        logger.warning("%s", error)
        raise MrkitError(f"This server cannot get the rows of {corpus}. Choose another corpus.") from None


@cache
def _read(corpus: str) -> Notations:
    return {
        source.name: Notation(
            source.formalism.name, source.rows(), source.name, may_share=source.licence.allows_sharing
        )
        for source in parse_sources([corpus])
        if isinstance(source, CorpusSource)
    }
