"""The model and its pipeline."""

import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from mr_corpora.source import parse_source
from mr_forms import MrkitError
from pointer_parser import PointerParser, PointerProcessor
from pointer_parser.evaluation import evaluate
from pointer_parser.runtime.actions.vocabulary import END
from pointer_parser.storage.loading import load_pipeline

ROWS = parse_source("example/sql").rows("test")[:24]
UTTERANCES = [row.utterance for row in ROWS]
TASK = "example/sql"


@pytest.fixture(scope="module")
def parser(trained):
    return load_pipeline(trained)


def test_one_parser_learns_both_formalisms(trained):
    results = evaluate(trained)
    assert list(results) == ["example/funql", "example/sql"]
    assert all(result.scores.summary["exact_match"] >= 70 for result in results.values())


def test_padding_changes_no_logit(trained):
    model, processor = AutoModelForSeq2SeqLM.from_pretrained(trained), PointerProcessor.from_pretrained(trained)
    rows = [processor.encode(row.utterance, row.target, TASK) for row in ROWS]
    together = model(**processor.collate(rows))
    assert isinstance(model, PointerParser) and 0 < together.loss < 1
    for row, logits in zip(rows, together.logits, strict=True):
        [alone] = model(**processor.collate([row])).logits
        torch.testing.assert_close(logits[: len(alone)], alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("beams", [1, 4])
def test_cached_search_scores_as_the_forward_pass_does(parser, beams):
    model, processor, index = parser.model, parser.text_processor, parser.model.config.task_index(TASK)
    inputs = processor(UTTERANCES, task=TASK, return_tensors="pt")
    found = model.generate(**inputs, num_beams=beams, num_return_sequences=beams, return_dict_in_generate=True)
    for place, (ids, score) in enumerate(zip(found.sequences.tolist(), found.sequences_scores.tolist(), strict=True)):
        labels = ids[: ids.index(END) + 1]
        row = processor.features(processor.read(UTTERANCES[place // beams]), index, labels)
        with torch.no_grad():
            assert -model(**processor.collate([row])).loss.item() * len(labels) == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_a_form_closes_at_the_length_limit(parser, limit):
    processor = parser.text_processor
    inputs = processor(UTTERANCES, task="example/funql", return_tensors="pt")
    outputs = parser.model.generate(**inputs, max_new_tokens=limit)
    assert outputs.shape[1] <= limit
    assert all(map(processor.tasks[0].notation.is_balanced, processor.batch_decode(outputs, inputs)))


def test_a_parse_depends_on_neither_its_batch_nor_other_threads(parser):
    together = parser(UTTERANCES, task=TASK)
    with ThreadPoolExecutor(8) as pool:
        alone = list(pool.map(lambda utterance: parser(utterance, task=TASK), UTTERANCES))
    assert [parse["form"] for parse in alone] == [parse["form"] for parse in together]
    assert [parse["score"] for parse in alone] == pytest.approx([parse["score"] for parse in together], abs=1e-4)


def test_fields_and_alternatives(parser):
    utterance = "show  trails in juniper park"
    parse = parser(utterance, task="example/funql", n_best=3)
    assert parse["form"] == "answer(trail(in_park(parkid('juniper'))))"
    assert (parse["utterance"], parse["well_formed"], parse["truncated"]) == (utterance, True, False)
    assert [utterance[start:end] for start, end in parse["copied"]] == ["juniper"]
    scores = [other["score"] for other in parse["alternatives"]]
    assert scores == sorted(scores, reverse=True) and sum(scores) <= 1 and scores[0] == parse["score"]
    assert len({other["form"] for other in parse["alternatives"]}) == 3


def test_an_endless_input_streams(parser):
    parses = parser(itertools.cycle(UTTERANCES), task=TASK, batch_size=2)
    assert [parse["utterance"] for parse in itertools.islice(parses, 30)] == (UTTERANCES * 2)[:30]


def test_an_overlong_utterance_is_marked(parser):
    assert parser("show trails " * 100_000, task=TASK)["truncated"]


@pytest.mark.parametrize(
    ("utterance", "options", "message"),
    [
        (" ", {"task": TASK}, "empty"),
        (None, {"task": TASK}, "must be a string"),
        ("trails", {}, "several tasks"),
        ("trails", {"task": "other"}, "example/funql, example/sql"),
        ("trails", {"task": TASK, "num_beams": 0}, "num_beams"),
    ],
)
def test_mistakes(parser, utterance, options, message):
    with pytest.raises(ValueError, match=message):
        parser(utterance, **options)


def test_a_later_format_is_refused(trained):
    path = shutil.copytree(trained, Path("later")) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(MrkitError, match="Upgrade mrkit"):
        load_pipeline("later")
