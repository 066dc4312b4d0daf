"""GeoQuery's template, TMCD and length splits, which are published as lists of question ids."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable

from mr_corpora.fetch import Files
from mr_corpora.files.text import read_text
from mr_corpora.readers import tab_separated
from mr_corpora.rows import Row
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms.utterances import utterance_key


def resplit(standard: Callable[[Files, str], Iterable[Row]], id_file: str, files: Files, split: str) -> list[Row]:
    """The rows of one formalism's `standard` splits that `id_file` lists. A question that it lacks is left out."""
    rows = {utterance_key(row.utterance): row for part in (TRAIN, TEST) for row in standard(files, part)}
    questions = _questions(files)
    ids = json.loads(read_text(files.pinned(f"splits/csl/{id_file}")))["dev" if split == DEV else split]
    return [rows[questions[question_id]] for question_id in ids if questions.get(question_id) in rows]


def _questions(files: Files) -> dict[int, str]:
    """The key of each id's utterance. Only the FunQL files are in the order of the standard split's ids."""
    ids = json.loads(read_text(files.pinned("splits/nqg/standard.json")))
    return {
        question_id: utterance_key(row.utterance)
        for split in (TRAIN, TEST)
        for question_id, row in zip(ids[split], tab_separated(files.pinned(f"geo_funql_{split}.tsv")), strict=False)
    }
