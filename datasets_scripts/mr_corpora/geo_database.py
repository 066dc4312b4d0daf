"""The released names for what `mr_corpora.databases` does."""

from __future__ import annotations

from pathlib import Path

from mr_corpora.databases import corpus_database, own_database
from mr_corpora.source import Source


def database_of(source: Source | None) -> Path | None:
    """The database that comes with a source of SQL, if one does."""
    return own_database(source) if source and source.formalism.is_executable else None


def geo_database(folder: str | None = None) -> Path:
    return corpus_database("geoquery", folder)
