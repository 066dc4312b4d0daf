"""A thin `datasets` builder over a source's rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate

import datasets
import pyarrow as pa
from datasets.builder import Key

from mr_corpora.rows import Row, digest
from mr_corpora.source_kinds import CorpusSource, Source
from mr_corpora.writing import other_names

COLUMNS = ("id", "utterance", "target")


def records(source: Source, split: str) -> list[dict[str, str]]:
    """Without the rows' other columns, which a user may not mean to share."""
    return _records(source.rows(split), split)


def _records(rows: Sequence[Row], split: str) -> list[dict[str, str]]:
    cells = ((f"{split}-{index}", row.utterance, row.target) for index, row in enumerate(rows))
    return [dict(zip(COLUMNS, own, strict=True)) for own in cells]


def _other_column(rows: Sequence[Row], name: str) -> pa.Array:
    """With the type that its cells were given in, or as text if they have no one type."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        column = pa.array([row.typed.get(name, row.columns.get(name)) for row in rows])
        datasets.Features.from_arrow_schema(pa.schema([(name, column.type)]))
        return column
    return pa.array([row.columns.get(name) for row in rows], pa.string())


class SourceBuilder(datasets.ArrowBasedBuilder):  # type: ignore[misc]
    def __init__(self, source: Source) -> None:
        self.source = source
        splits = {split: source.rows(split) for split in source.splits}
        self.sizes = {split: len(rows) for split, rows in splits.items()}
        # One table for all splits, so that a column has one type.
        rows = [row for own in splits.values() for row in own]
        own = [record for split in splits for record in _records(splits[split], split)]
        self.table = pa.Table.from_pylist(own)
        for name, new_name in other_names(rows, COLUMNS).items():
            self.table = self.table.append_column(new_name, _other_column(rows, name))
        names = (source.corpus_name, source.config_name) if isinstance(source, CorpusSource) else ("file", "default")
        # The cache is keyed by the rows themselves, so neither a changed file nor a changed reader meets a stale one.
        key = digest([str(self.table.schema), self.table.to_pydict()])
        super().__init__(dataset_name=f"mrkit_{names[0]}", config_name=names[1], hash=key)

    def _info(self) -> datasets.DatasetInfo:
        info = datasets.DatasetInfo(features=datasets.Features.from_arrow_schema(self.table.schema))
        if isinstance(self.source, CorpusSource):
            info.description, info.citation = self.source.corpus.description, self.source.corpus.citation
            info.license = self.source.licence.name
        return info

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        starts = accumulate(self.sizes.values(), initial=0)
        return [
            datasets.SplitGenerator(split, {"start": start, "size": size})
            for (split, size), start in zip(self.sizes.items(), starts, strict=False)
        ]

    def _generate_tables(self, start: int, size: int) -> Iterator[tuple[Key, pa.Table]]:
        yield Key(0, 0), self.table.slice(start, size)
