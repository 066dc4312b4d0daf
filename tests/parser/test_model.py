"""The model and its pipeline."""

import itertools
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from mr_corpora.source import parse_source
from mr_forms import MrkitError
from pointer_parser import PointerParser, PointerProcessor
from pointer_parser.evaluation import evaluate
from pointer_parser.loading import load_pipeline
from pointer_parser.penalties import Penalties
from pointer_parser.vocabulary import END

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
def test_cached_search_scores_as_the_forward_pass_does(parser, beams, monkeypatch):
    monkeypatch.setattr(Penalties, "at_end", lambda *_: 0)
    model, processor, index = parser.model, parser.text_processor, parser.model.config.task_index(TASK)
    batch = processor.collate([processor.encode(utterance, task=TASK) for utterance in UTTERANCES])
    found = model.generate(**batch, num_beams=beams, num_return_sequences=beams)
    for utterance, hypotheses in zip(UTTERANCES, found, strict=True):
        for actions, log_probability, _ in hypotheses:
            row = processor.features(processor.read(utterance), index, [*actions, END])
            loss = model(**processor.collate([row])).loss.item()
            assert -loss * (len(actions) + 1) == pytest.approx(log_probability, abs=1e-3)


@pytest.mark.parametrize("limit", [1, 2, 5])
def test_a_form_closes_at_the_length_limit(parser, limit):
    processor, task = parser.text_processor, "example/funql"
    batch = processor.collate([processor.encode(utterance, task=task) for utterance in UTTERANCES])
    for utterance, (best, *_) in zip(UTTERANCES, parser.model.generate(**batch, max_new_tokens=limit), strict=True):
        assert len(best.actions) <= limit
        assert processor.vocabularies[0].notation.is_balanced(processor.decode(best.actions, utterance, task))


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


WITHOUT_MRKIT = """
import json, sys
sys.modules.update(dict.fromkeys(["mrkit", "mr_forms", "mr_corpora", "pointer_parser", "penman", "sqlglot"]))
from transformers import AutoModelForSeq2SeqLM, pipeline
folder, task, *utterances = sys.argv[1:]
AutoModelForSeq2SeqLM.from_pretrained(folder, trust_remote_code=True).save_pretrained("again")
parser = pipeline("semantic-parsing", model=folder, trust_remote_code=True)
print(json.dumps([parse["form"] for parse in parser(utterances, task=task)]))
"""


def test_a_saved_parser_runs_without_mrkit_or_the_network(trained, parser, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_MRKIT, trained, TASK, *UTTERANCES])
    assert json.loads(printed) == [parse["form"] for parse in parser(UTTERANCES, task=TASK)]
    assert {path.name for path in Path("again").glob("*.py")} == {path.name for path in trained.glob("*.py")}


def test_a_later_format_is_refused(trained):
    path = shutil.copytree(trained, Path("later")) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(MrkitError, match="Upgrade mrkit"):
        load_pipeline("later")
