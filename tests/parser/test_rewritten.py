"""Parsers that learn through rewrites."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mr_corpora.source import parse_source
from mr_forms import MrkitError
from mr_forms.rewrites import fit_rewrites
from mrkit import load_parser
from pointer_parser import PointerProcessor
from pointer_parser.exporting import export
from pointer_parser.runtime.actions.rewrites import stored_rewrites
from pointer_parser.runtime.actions.vocabulary import END, Vocabulary
from pointer_parser.runtime.decoding.search import Search
from pointer_parser.runtime.text.words import Words
from pointer_parser.training import train
from pointer_parser.training.symbols import learn_task
from support.grammars import events, form_in, grammar_in

SQL, FUNQL = "example/sql", "example/funql"
ROWS = parse_source(SQL).rows("train")
NO_MRKIT = "import sys; sys.modules.update(dict.fromkeys('mrkit mr_forms mr_corpora pointer_parser sqlglot'.split()))\n"


@pytest.fixture(scope="module")
def rewritten(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rewritten")
    train([SQL], folder, recipe, rewrite="order, joins", recombine=100, steps=150)
    return folder


def test_it_learns_rewritten_forms_and_answers_in_the_users_notation(rewritten):
    record, parser = json.loads((rewritten / "training.json").read_text()), load_parser(rewritten)
    assert record["tasks"][SQL]["rewrites"] == ["joins", "order"] and record["tasks"][SQL]["recombined"]
    assert "`joins`, `order`" in (rewritten / "README.md").read_text()
    assert not any("trail_id" in symbol.text for symbol in parser.tasks[0].symbols)
    joined = [row for row in ROWS if "trail_id" in row.target][:20]
    parses = parser([row.utterance for row in joined])
    assert all(parse["well_formed"] and " FROM " in parse["form"] for parse in parses)
    assert any(parse["form"] == row.target for parse, row in zip(parses, joined, strict=True))
    assert record["history"][-1]["tasks"][SQL]["train_exact_match"] > 0


def test_eval_says_what_the_names_of_variables_cost(mrkit, rewritten):
    row = {"utterance": "show trails", "target": "SELECT t.name FROM trail t"}
    Path("aliased.jsonl").write_text(json.dumps(row))
    outcome = mrkit("eval", rewritten, "--task", f"{SQL}=aliased.jsonl,mr=sql,test=aliased.jsonl", "--json")
    assert json.loads(outcome.out)[SQL]["exact_match"] == 0 and "exact match is 100.0" in outcome.err


def test_the_processor_rewrites_and_restores(rewritten):
    processor, row = PointerProcessor.from_pretrained(rewritten), next(row for row in ROWS if "trail_id" in row.target)
    assert processor.decode(processor.encode(row.utterance, row.target)["labels"], row.utterance) == row.target


class Undecided:
    """A decoder that knows two forms, and prefers the first."""

    def __init__(self, sequences, size):
        self.sequences, self.size = sequences, size

    def start(self, rows):
        self.beams = [[]]

    def step(self, fed, copied):
        self.beams = [[*beam, int(own[0])] for beam, own in zip(self.beams, fed[0], strict=True)]
        scores = np.full((1, len(self.beams), self.size), -99, np.float32)
        for own, (_, *beam) in zip(scores[0], self.beams, strict=True):
            for ids, score in zip(self.sequences[::-1], (-0.5, 0), strict=True):
                if ids[: len(beam)] == beam:
                    own[ids[len(beam)]] = score
        return scores

    def reorder(self, rows, origins):
        self.beams = [self.beams[origin] for origin in origins]


def test_a_form_without_a_way_back_gives_way_to_the_next_best():
    chain, words = fit_rewrites("joins", "sql", [row.target for row in ROWS]), Words("go")
    forms = [f"SELECT trail.name WHERE {table}.id = 1" for table in ("ghost", "park")]
    task, actions, _ = learn_task("task", chain.formalism, [(words, form) for form in forms])
    vocabulary = Vocabulary(task)
    sequences = [vocabulary.to_ids(own) for own in actions]
    for rewrites, expected in zip([None, stored_rewrites(chain)], sequences, strict=True):
        [[best]] = Search(replace(task, rewrites=rewrites)).run(Undecided(sequences, vocabulary.size + 1), [words], 4)
        assert [*best.actions, END] == expected


@pytest.mark.slow
def test_both_engines_restore_without_mrkit(rewritten, tmp_path):
    utterance, exported = ROWS[0].utterance, export(rewritten, tmp_path / "exported")["folder"]
    code = f"""
import runpy, transformers
parser = transformers.pipeline("semantic-parsing", model={str(rewritten)!r}, trust_remote_code=True)
print(parser({utterance!r})["form"])
try:
    parser.text_processor.encode("trails", "SELECT trail.name FROM trail")
except ValueError as error:
    print(error)
sys.argv = [{exported!r} + "/pointer_runtime.py", {utterance!r}]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
    form, refusal, parse = subprocess.check_output([sys.executable, "-c", NO_MRKIT + code], text=True).splitlines()
    assert form == load_parser(rewritten)(utterance)["form"] and " FROM " in form
    assert json.loads(parse)["form"] == load_parser(exported)(utterance)["form"] and " FROM " in parse
    assert "Install or upgrade mrkit" in refusal


@pytest.mark.slow
def test_fine_tuning_keeps_the_fitted_rewrites_and_a_new_task_gets_its_own(rewritten, recipe):
    lines = [json.dumps({"utterance": row.utterance + " now", "target": row.target}) for row in ROWS[:30]]
    Path("more.jsonl").write_text("\n".join(lines))
    shutil.copytree(rewritten, "published", ignore=shutil.ignore_patterns("rehearsal", "held_out"))
    more = f"{SQL}=more.jsonl,mr=sql"
    with pytest.raises(MrkitError, match=r"keeps the rewrites of 'example/sql' \(joins, order\)"):
        train([more], "refused", recipe, start="published", rewrite="joins")
    record = train([more, FUNQL], "tuned", recipe, start="published", rewrite="joins,order", steps=2)
    assert [record["tasks"][name]["rewrites"] for name in (SQL, FUNQL)] == [["joins", "order"], ["order"]]
    assert load_parser("tuned").tasks[0].rewrites == load_parser(rewritten).tasks[0].rewrites


@pytest.mark.slow
def test_auto_takes_the_advice_and_leaves_other_tasks_alone(mrkit, recipe):
    Path("same.jsonl").write_text("\n".join(json.dumps({"utterance": f"go {n}", "target": "go(x)"}) for n in range(30)))
    tasks = ["--task", SQL, "--task", "same=same.jsonl,mr=funql"]
    record = mrkit.json("train", *tasks, "--recipe", recipe, "--rewrite", "auto", "--steps", 2, "--output", "run")
    assert [task["rewrites"] for task in record["tasks"].values()] == [["joins"], []]


@pytest.mark.parametrize(
    ("tasks", "rewrite", "message"),
    [
        ([FUNQL], "joins", "does not suit training on funql"),
        ([FUNQL, f"other={FUNQL}"], "order,joins", "'joins' does not suit training on funql"),
        ([SQL], "jions", "Unknown rewrite 'jions'"),
    ],
)
def test_a_rewrite_that_suits_no_task_is_refused(recipe, tasks, rewrite, message):
    with pytest.raises(MrkitError, match=message):
        train(tasks, "run", recipe, rewrite=rewrite)


@pytest.mark.slow
def test_both_engines_restore_a_grammars_forms_without_mrkit_and_lark(recipe, write):
    rows = [(said, form_in("brackets", conditions)) for said, conditions in events(count=120)]
    write("rows.jsonl", "\n".join(json.dumps({"utterance": said, "target": form}) for said, form in rows))
    source = "rows.jsonl,mr=" + write("my.lark", grammar_in("brackets"))
    train([source], "run", recipe, rewrite="implied,order,variables", recombine=50, steps=150)
    Path("my.lark").unlink()
    export("run", "small")
    [task] = load_parser("run").tasks
    written = " ".join(symbol.text for symbol in task.symbols)
    assert "my.lark" in task.grammar and "agent" in written and not ("past" in written and "sail" in written)
    code = """
import runpy, transformers
sys.modules["lark"] = None
print(transformers.pipeline("semantic-parsing", model="run", trust_remote_code=True)("Wen sail")["form"])
sys.argv = ["small/pointer_runtime.py", "Wen sail"]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
    form, parse = subprocess.check_output([sys.executable, "-c", NO_MRKIT + code], text=True).splitlines()
    assert form == json.loads(parse)["form"] == "ask ((agent(x _ 1, Wen) AND past(x _ 1)) AND sail(x _ 1))"
