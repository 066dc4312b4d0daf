"""The way in for Python programs. `datasets` is slow to import, so it is imported only here, when called."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from mr_corpora.source import parse_source
from mr_forms.registry import FormalismLike

if TYPE_CHECKING:
    from datasets import DatasetDict, GeneratorBasedBuilder


def builder(
    source: str | os.PathLike[str], config: str | None = None, *, mr: FormalismLike | None = None, **options: str
) -> GeneratorBasedBuilder:
    """The `datasets` builder of a corpus or a file. Its `info` has the citation and the licence."""
    from mr_corpora.dataset import SourceBuilder

    text = os.fspath(source)
    return SourceBuilder(parse_source(f"{text}/{config}" if config else text, mr, **options))


def load(
    source: str | os.PathLike[str], config: str | None = None, *, mr: FormalismLike | None = None, **options: str
) -> DatasetDict:
    """A corpus, a file or any SOURCE, with the columns id, utterance and target.

    `options` are those of a SOURCE: `column`, `utterance`, `dev`, `test`, `splits`, `encoding`, `delimiter`, `dialect`
    and `dir`.
    """
    prepared = builder(source, config, mr=mr, **options)
    prepared.download_and_prepare()
    return prepared.as_dataset()
