"""The way in for Python programs. It imports what it needs when called, so that `mr_corpora` is quick to import."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datasets import DatasetBuilder, DatasetDict

    from mr_forms.registry import FormalismLike


def builder(
    source: Any, config: str | None = None, *, mr: FormalismLike | None = None, **options: Any
) -> DatasetBuilder:
    """The `datasets` builder of what `load` takes. A corpus's `info` has its citation and its licence."""
    from mr_corpora.dataset import SourceBuilder
    from mr_corpora.memory import is_by_split
    from mr_corpora.source import source_of
    from mr_forms import MrkitError

    if config and not isinstance(source, str):
        raise MrkitError(f"Only a corpus has configs. If '{config}' is the formalism, write mr='{config}'.")
    name = None
    if isinstance(source, Mapping) and len(source) == 1 and not is_by_split(source):
        [(name, source)] = source.items()
    return SourceBuilder(source_of(f"{source}/{config}" if config else source, name, mr, **options))


def load(source: Any, config: str | None = None, *, mr: FormalismLike | None = None, **options: Any) -> DatasetDict:
    """A SOURCE, a path or rows in memory, with the columns id, utterance and target, and then its others.

    Rows are a `Dataset`, a `DatasetDict`, a DataFrame or a list of dicts. `options` are those of a SOURCE: `column`,
    `utterance`, `dev`, `test`, `splits`, `encoding`, `delimiter`, `dialect` and `dir`.
    """
    prepared = builder(source, config, mr=mr, **options)
    prepared.download_and_prepare()
    return prepared.as_dataset()
