"""Sources as a folder of Parquet files with a dataset card, which `datasets.load_dataset` opens."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mr_corpora.atomic import replacing
from mr_corpora.catalog import NOT_STATED, Licence
from mr_corpora.dataset import records
from mr_corpora.earlier_export import CARD, Tables, card_header, data_path, earlier_files, row_counts, sealed
from mr_corpora.source_kinds import CorpusSource, FileSource, Source
from mr_forms import MrkitError
from mr_forms.errors import shorten
from mr_forms.version import VERSION


def licence_of(source: Source) -> Licence:
    return source.licence if isinstance(source, CorpusSource) else NOT_STATED


def _config_names(sources: Sequence[Source]) -> list[str]:
    corpora = {source.corpus_name if isinstance(source, CorpusSource) else None for source in sources}
    names = [s.config_name if isinstance(s, CorpusSource) and len(corpora) == 1 else s.name for s in sources]
    names = [re.sub(r"[^\w-]+", "-", name).strip("-") or "default" for name in names]
    if len(set(map(str.casefold, names))) < len(names):
        raise MrkitError(f"Two configs would have one name ({', '.join(names)}). Give each its own: NAME=SOURCE.")
    return names


def export(sources: Sequence[Source], folder: Path) -> dict[str, dict[str, int]]:
    """Write a config for each source, and return their numbers of rows. An untouched export of them is replaced."""
    earlier = earlier_files(folder)
    named = dict(zip(_config_names(sources), sources, strict=True))
    if others := {path.parent.name for path in earlier} - named.keys():
        raise MrkitError(f"{folder} holds an export of '{min(others)}', which would be lost. Choose another folder.")
    _refuse_inputs(sources, [*earlier, folder / CARD] if earlier else [])
    configs = {name: {split: records(source, split) for split in source.splits} for name, source in named.items()}
    contents = {
        data_path(name, split): _parquet(rows, name)
        for name, tables in configs.items()
        for split, rows in tables.items()
    }
    contents[CARD] = sealed(_card(named, configs)).encode()
    with replacing(folder) as draft:
        for name, content in contents.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
    return {name: {split: len(rows) for split, rows in tables.items()} for name, tables in configs.items()}


def _refuse_inputs(sources: Sequence[Source], replaced: Sequence[Path]) -> None:
    inputs = [Path(path).expanduser() for s in sources if isinstance(s, FileSource) for path in s.paths.values()]
    for path in inputs:
        if path.exists() and any(map(path.samefile, replaced)):
            raise MrkitError(f"{path} is an input, and the export would replace it. Choose another folder.")


def _parquet(rows: list[dict[str, str]], config: str) -> bytes:
    sink = io.BytesIO()
    try:
        pq.write_table(pa.Table.from_pylist(rows), sink)
    except UnicodeEncodeError as error:
        raise MrkitError(
            f"'{config}' has half a Unicode character, in '{shorten(error.object)}'. Correct it."
        ) from None
    return sink.getvalue()


def _card(named: dict[str, Source], configs: dict[str, Tables]) -> str:
    corpora = {source.corpus_name: source.corpus for source in named.values() if isinstance(source, CorpusSource)}
    lines = [card_header((licence_of(source).tag for source in named.values()), configs)]
    lines += [f"# {', '.join(corpora or named)}\n"]
    lines += [f"{corpus.description} Source: {corpus.citation}.\n" for corpus in corpora.values()]
    lines += ["Each row has an `id`, an `utterance` and its form, the `target`.\n"]
    lines += ["| Config | Formalism | Rows | Licence |", "| --- | --- | --- | --- |"]
    for name, source in named.items():
        formalism = re.sub(r"[^\w.:-]+", " ", source.formalism.name) if source.stated_mr else "not stated"
        lines.append(f"| `{name}` | {formalism} | {row_counts(configs[name])} | {licence_of(source).name} |")
    lines += [
        "\n```python",
        "from datasets import load_dataset\n",
        f'load_dataset(FOLDER_OR_HUB_ID, "{next(iter(named))}")',
    ]
    return "\n".join([*lines, "```\n", f"Exported by mrkit {VERSION}.\n"])
