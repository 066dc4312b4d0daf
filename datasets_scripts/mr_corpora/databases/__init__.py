"""The corpora's databases and predicates, and which of them a source's forms run on."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import NamedTuple

from mr_corpora.databases import atis, geoquery, jobs
from mr_corpora.fetch import Files
from mr_corpora.source_kinds import CorpusSource, Source
from mr_forms import Formalism, MrkitError

logger = logging.getLogger("mrkit")

_BUILDERS = {"atis": atis.database, "geoquery": geoquery.database, "jobs": jobs.database}

_Location = str | os.PathLike[str]


class Engine(NamedTuple):
    """The arguments of `mr_forms.scoring.score` that have these names."""

    database: _Location | None = None
    predicates: _Location | None = None


def corpus_database(corpus: str, folder: str | None = None) -> Path:
    """Built from the corpus's published files when first asked for, and kept in the cache."""
    return _BUILDERS[corpus](Files(corpus, folder))


def has_database(corpus: str) -> bool:
    return corpus in _BUILDERS


def corpus_predicates(corpus: str) -> Path:
    return Path(__file__).with_name(f"{corpus}.toml")


def _names_a_corpus(database: _Location | None) -> bool:
    """A file of that name comes first."""
    return isinstance(database, str) and database in _BUILDERS and not Path(database).is_file()


def own_database(source: Source | None) -> Path | None:
    """The database that comes with a source. The other measures need none, so a user may well lack its files."""
    if not isinstance(source, CorpusSource) or source.corpus_name not in _BUILDERS:
        return None
    try:
        return corpus_database(source.corpus_name, source.folder)
    except MrkitError as error:
        logger.warning("%s: execution match is left out. %s", source.full_name, error)
        return None


def engine_for(
    formalism: Formalism, source: Source | None, database: _Location | None = None, predicates: _Location | None = None
) -> Engine:
    """What to run forms on: what the user names, or else what comes with the source."""
    corpus, folder = (source.corpus_name, source.folder) if isinstance(source, CorpusSource) else (None, None)
    if _names_a_corpus(database):
        folder = folder if corpus == database else None
        corpus = str(database)
        database = corpus_database(corpus, folder)
    elif database is None and (formalism.is_executable or formalism.has_logic):
        database = own_database(source)
    if predicates is None and database is not None and formalism.has_logic and corpus in _BUILDERS:
        predicates = corpus_predicates(corpus)
    return Engine(database, predicates)
