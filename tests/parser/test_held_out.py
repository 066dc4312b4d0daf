"""Which rows are scored, and what fine-tuning keeps of them."""

import json
import shutil
from pathlib import Path

import pytest

from mr_corpora.rows import Row
from mr_corpora.source import parse_source
from mr_corpora.splits import DEV, TEST, TRAIN
from mr_forms import MrkitError
from mrkit import load_parser
from pointer_parser.evaluation import evaluate
from pointer_parser.storage.fingerprints import Fingerprints
from pointer_parser.storage.private import save_rows, saved_rows
from pointer_parser.training import monitoring, train
from pointer_parser.training.tasks import TaskRows, choose_last_pass_rows

TOWNS = [a + b for a in ("Ab", "Cor", "Del", "Fo", "Gal", "Hin") for b in ("ton", "ford", "by", "wick", "ham")]


def lines(*verbs):
    return [f"{verb} hikes in {town}\t{verb}_call(town='{town}')\n" for verb in verbs for town in TOWNS]


def saved(folder, split, kind="held_out"):
    path = Path(folder, kind, f"task0-{split}.jsonl")
    return [json.loads(line)["utterance"] for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def first(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "rows.tsv").write_text("".join(lines("find", "count")))
    train([f"calls={folder / 'rows.tsv'},mr=term"], folder / "run", recipe, steps=100)
    return folder / "run"


@pytest.mark.parametrize("deleted", [0, 1, 5])
def test_an_edited_training_file_gives_its_held_out_rows(mrkit, first, write, deleted):
    gone = saved(first, "test")[:deleted]
    write("rows.tsv", "".join(line for line in lines("find", "count") if line.split("\t")[0] not in gone))
    found = mrkit.json("eval", first, "--task", "calls=rows.tsv")["calls"]
    assert (found["rows"], found["seen_in_training"]) == (6 - deleted, 0)


def test_rows_that_were_trained_on_are_counted(mrkit, first, write):
    seen = saved(first, "train", "rehearsal")[:3]
    write("rows.tsv", "".join(f"{text.upper()}!\tf()\n" for text in seen) + "".join(lines("list")[:7]))
    found = mrkit.json("eval", first, "--task", "calls=rows.tsv")["calls"]
    assert (found["rows"], found["seen_in_training"]) == (10, 3)
    assert "Seen in training" in mrkit("eval", first).out


def test_a_new_intent_keeps_the_old_ones_and_their_held_out_rows(first, recipe, write):
    train([f"calls={write('new.tsv', ''.join(lines('show')))},mr=term"], "run", recipe, start=first, steps=100)
    assert set(saved("run", "test")) > set(saved(first, "test"))
    summary = evaluate("run")["calls"].scores.summary
    assert (summary["rows"], summary["exact_match"], summary["seen_in_training"]) == (9, 100, 0)


def test_without_rehearsal_the_loss_of_old_intents_shows(first, recipe, write):
    source = f"calls={write('new.tsv', ''.join(lines('show')))},mr=term"
    train([source], "run", recipe, start=first, steps=100, rehearsal_rows=0, last_pass_share=0)
    assert evaluate("run")["calls"].scores.summary["exact_match"] < 50
    assert not Path("run/rehearsal").exists()


@pytest.mark.slow
def test_a_new_task_keeps_the_old_one(first, recipe):
    train(["example/funql"], "run", recipe, start=first, steps=150)
    assert evaluate("run", ["calls"])["calls"].scores.summary["exact_match"] == 100


def test_fine_tuning_never_trains_on_what_the_parser_held_out(trained, recipe, write):
    rows = parse_source("example/sql").rows("test")[:5] + parse_source("example/sql").rows()[:40]
    write("mine.tsv", "".join(f"{row.utterance}\t{row.target}\n" for row in rows))
    write("held.tsv", "other words\tSELECT 1\n")
    record = train(["mine.tsv,mr=sql,dev=held.tsv,test=held.tsv"], "run", recipe, start=trained, steps=2)
    assert record["tasks"]["mine"]["rows"]["train"] == 40
    assert evaluate("run", ["example/sql"])["example/sql"].scores.summary["seen_in_training"] == 0


def test_the_last_pass_of_fine_tuning_spares_dev_rows_that_were_never_trained_on(write):
    named, drawn_before, drawn_now, others, new = (Row(town, "f()") for town in TOWNS[:5])
    source = parse_source(f"calls={write('new.tsv', lines('show')[0])},mr=term")
    splits = {TRAIN: [new], DEV: [named, drawn_before, drawn_now, others], TEST: []}
    task = TaskRows("calls", source.formalism, splits, source)
    earlier = Fingerprints()
    earlier.trained.add([drawn_before, others])
    earlier.held("calls", DEV).add([named, drawn_before])
    earlier.held("other", DEV).add([others])
    choose_last_pass_rows([task], earlier)
    assert task.last_pass == [drawn_before, drawn_now]


def test_fine_tuning_scores_only_dev_rows_that_were_never_trained_on(first, recipe, write, monkeypatch):
    scored, measure = set(), monitoring._loss
    monkeypatch.setattr(monitoring, "_loss", lambda *given: scored.update(dict(given[-1])) or measure(*given))
    source = f"calls={write('rows.tsv', ''.join(lines('find', 'count', 'show')))},mr=term"
    train([source], "run", recipe, start=first, steps=4)
    assert len(scored) == 4 and all(utterance.startswith("show") for utterance in scored)
    assert load_parser("run")("show hikes in Ely")["confidence"] is not None


def test_fine_tuning_without_new_rows_has_no_dev_figure_and_keeps_its_last_weights(mrkit, first, recipe, write):
    source = f"calls={write('rows.tsv', ''.join(lines('find', 'count')))},mr=term"
    record = train([source], "run", recipe, start=first, steps=4, last_pass_share=0, sampling="loss")
    assert {point["tasks"]["calls"]["dev_exact_match"] for point in record["history"]} == {None}
    assert record["kept_step"] == 4 and "dev rows a task" not in Path("run/README.md").read_text()
    parse = load_parser("run")("find hikes in Ely")
    assert (parse["confidence"], parse["in_scope"]) == (None, None)


def test_named_dev_rows_that_are_also_training_rows_are_not_scored(recipe, write):
    write("dev.tsv", "".join(lines("find")[:5] + lines("show")[:3]))
    train(
        [f"calls={write('rows.tsv', ''.join(lines('find')))},mr=term,dev=dev.tsv,test=dev.tsv"], "run", recipe, steps=2
    )
    assert [row.utterance.split()[0] for row in evaluate("run", split="dev")["calls"].rows] == ["show"] * 3
    assert load_parser("run")("find hikes in Ely")["confidence"] is None


def test_a_parser_without_its_saved_rows_can_be_fine_tuned(first, recipe, caplog):
    shutil.copytree(first, "published", ignore=shutil.ignore_patterns("held_out", "rehearsal"))
    train(["example/funql"], "run", recipe, start="published", steps=2)
    with pytest.raises(MrkitError, match="no saved test rows of 'calls'"):
        evaluate("run")


def test_a_grammar_is_stored_with_its_task(recipe, write):
    write("grammar/parts.lark", 'VALUE: /"[^"]*"/\n')
    write("grammar/huts.lark", '%import .parts.VALUE\nstart: "huts" condition\ncondition: "in" VALUE\n%ignore " "\n')
    write("rows.tsv", "utterance\ttarget\n" + "".join(f'huts near {town}\thuts in "{town}"\n' for town in TOWNS))
    train(["huts=rows.tsv,mr=grammar/huts.lark"], "run", recipe)
    shutil.rmtree("grammar")
    write("wrong.tsv", 'utterance\ttarget\nhuts near Ely\thuts at "Ely"\n')
    assert "huts.lark" in evaluate("run")["huts"].scores.summary["signature"]
    with pytest.raises(MrkitError, match=r"not valid huts\.lark"):
        evaluate("run", ["huts=wrong.tsv"])


def test_a_published_parser_keeps_its_test_rows_held_out_when_dev_rows_are_drawn_anew(first, recipe, write):
    shutil.copytree(first, "published", ignore=shutil.ignore_patterns("held_out", "rehearsal"))
    tested, known = saved(first, "test"), saved(first, "train", "rehearsal")[:9]
    write("rows.tsv", "".join(line for line in lines("find", "count") if line.split("\t")[0] in tested + known))
    train(["calls=rows.tsv,mr=term"], "run", recipe, start="published", steps=1)
    assert set(saved("run", "test")) == set(tested)


def test_held_out_rows_keep_their_columns(tmp_path):
    rows = [Row("all huts", "f(hut)", columns={"Question": "all huts", "form": "f(hut)", "Level": "easy"})]
    for split in ("test", "train"):
        save_rows(tmp_path, 0, split, rows)
    assert [saved_rows(tmp_path, 0, split)[0].columns.get("Level") for split in ("test", "train")] == ["easy", None]
