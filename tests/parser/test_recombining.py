"""More rows from a task's own."""

import re
from collections import Counter

import pytest
import torch

from mr_corpora.source import parse_source
from mr_forms import get_formalism
from mr_forms.scoring.matching import same_meaning
from pointer_parser.copying import Words
from pointer_parser.training import run, train
from pointer_parser.training.recombining import Recombiner
from pointer_parser.training.symbols import learn_task
from support.calls import WRITERS, every_row, some_rows
from support.forms import EVERY_FORM


def made_from(mr, rows, tries=600, seed=0):
    formalism, examples = get_formalism(mr), [(Words(utterance), form) for utterance, form in rows]
    task, _ = learn_task("task", formalism, examples)
    return dict(Recombiner(examples, task, formalism, seed).rows(tries))


@pytest.mark.parametrize("mr", WRITERS)
def test_values_are_swapped_and_conditions_come_and_go(mr):
    rows, truth, formalism = some_rows(mr), every_row(mr), get_formalism(mr)
    made = {utterance: form for utterance, form in made_from(mr, rows).items() if utterance not in dict(rows)}
    known = made.keys() & truth.keys()
    assert len(known) > 0.75 * len(made) > 30
    assert [utterance for utterance in known if not same_meaning(formalism, made[utterance], truth[utterance])] == []
    assert known - every_row(mr, 2).keys(), "No row has three conditions"


@pytest.mark.parametrize("mr", ["json", "term"])
def test_a_call_may_lose_its_only_argument(mr):
    assert get_formalism(mr).notation.same(made_from(mr, some_rows(mr))["find a hut"], every_row(mr)["find a hut"])


def test_a_whole_question_takes_the_place_of_a_name():
    rows = [
        ("which is the busiest port", "answer(busiest(port(all)))"),
        ("which is the oldest port", "answer(oldest(port(all)))"),
    ]
    rows += [
        ("list ships in the oldest port", "answer(ship(in(oldest(port(all)))))"),
        ("list ships", "answer(ship(all))"),
    ]
    rows += [("list crews in the busiest port", "answer(crew(in(busiest(port(all)))))")]
    for port in ("cork", "oban", "wick"):
        rows += [(f"list {thing}s in {port}", f"answer({thing}(in(portid('{port}'))))") for thing in ("ship", "crane")]
    assert made_from("funql", rows)["list cranes in the busiest port"] == "answer(crane(in(busiest(port(all)))))"


def test_a_moved_phrase_gets_variables_of_its_own():
    largest = "(argmax ${0} (port ${0}) (size ${0}))"
    rows = [("which is the largest port", largest.format(0)), ("list ships", "(lambda $0 e (ship $0))")]
    rows += [("list ships in the largest port", f"(lambda $0 e (and (ship $0) (in $0 {largest.format(1)})))")]
    for port in ("cork", "oban", "wick"):
        for thing in ("ship", "crane"):
            rows += [(f"list {thing}s in {port}", f"(lambda $0 e (and ({thing} $0) (in $0 {port}:_p)))")]
    made = made_from("lambda", rows)["list cranes in the largest port"]
    assert made == f"(lambda $0 e (and (crane $0) (in $0 {largest.format(1)})))"


def harbour_queries():
    ports = "SELECT port.name FROM port WHERE port.{}"
    biggest = ports.format("size = (SELECT MAX(p.size) FROM port p)")
    rows = [("what is the biggest port", biggest), ("what is the fleet", "SELECT fleet.code FROM fleet")]
    rows += [("what is the crew", "SELECT crew.member FROM crew"), ("what is the tide", "SELECT tide.height FROM tide")]
    for port, land in [("cork", "eire"), ("oban", "alba"), ("vigo", "spain")]:
        for thing in ("ship", "crane"):
            rows += [(f"list {thing}s in {port}", f"SELECT {thing}.id FROM {thing} WHERE {thing}.home = '{port}'")]
        inner = ports.format(f"land = '{land}'")
        rows += [(f"list ships in the ports of {land}", f"SELECT ship.id FROM ship WHERE ship.home IN ({inner})")]
    return rows, biggest


def test_a_whole_query_becomes_a_subquery_only_where_its_column_fits():
    rows, biggest = harbour_queries()
    rows += [
        (
            "list ships in the least port",
            f"SELECT ship.id FROM ship WHERE ship.home = ({biggest.replace('MAX', 'MIN')})",
        )
    ]
    made = made_from("sql", rows, tries=1500)
    assert made["list ships in the biggest port"] == f"SELECT ship.id FROM ship WHERE ship.home = ({biggest})"
    assert not [form for form in made.values() if "(SELECT fleet" in form or "(SELECT tide" in form]


def test_a_subquery_becomes_a_whole_question():
    made = made_from("sql", harbour_queries()[0], tries=1500)
    asked = {
        form for utterance, form in made.items() if utterance.startswith("what is") and utterance.endswith("of eire")
    }
    assert asked == {"SELECT port.name FROM port WHERE port.land = 'eire'"}


def test_a_condition_stays_with_its_table_without_qualifiers():
    rows = [(f"list ships in {port}", f"select id from ship where home = '{port}'") for port in ("cork", "oban")]
    rows += [(f"list ports in {land}", f"select id from port where land = '{land}'") for land in ("eire", "alba")]
    rows += [
        (f"list ships in cork of {firm}", f"select id from ship where home = 'cork' and firm = '{firm}'")
        for firm in "xy"
    ]
    made = made_from("sql", rows).values()
    assert len(made) > 3 and all(
        ("from port" in form) == ("land" in form) != ("home" in form or "firm" in form) for form in made
    )


def test_no_variable_is_left_with_one_use():
    rows = [row[:2] for row in parse_source("example/prolog").rows()]
    made = made_from("prolog", rows).values()
    assert len(made) > 200 and not [form for form in made if 1 in Counter(re.findall(r"\b[A-Z]\b", form)).values()]


def test_a_condition_does_not_leave_its_join_behind():
    rows = [row[:2] for row in parse_source("example/sql").rows()]
    made = made_from("sql", rows).values()
    assert len(made) > 200 and all(("region.id" in form) == ("region.name" in form) for form in made)


@pytest.mark.parametrize(("mr", "form"), [*EVERY_FORM, ("text", "a (b  'c")])
def test_any_form_can_be_taken_apart(mr, form):
    made = made_from(mr, [(form, form), (f"please {form}", form), ("nothing to copy", form)], tries=30)
    assert all(map(get_formalism(mr).reads, made.values()))


def test_the_seed_decides():
    rows = some_rows("json")
    assert made_from("json", rows, 50) == made_from("json", rows, 50) != made_from("json", rows, 50, seed=1)


def test_no_made_row_has_a_held_out_utterance_or_value(recipe, write, monkeypatch):
    plans, lines = [], [f"{utterance}\t{form}\n" for utterance, form in some_rows("term", 110)]
    write("train.tsv", "".join(lines[:80]))
    write("held.tsv", "".join(lines[80:]) + "find a hut in Quux\tfind_hut(town='Quux')\n")
    follow = run._follow
    monkeypatch.setattr(run, "_follow", lambda plan, *rest: (plans.append(plan), follow(plan, *rest)))
    source = "train.tsv,mr=term,dev=held.tsv,test=held.tsv"
    assert train([source], "run", recipe, recombine=300, steps=1)["tasks"]["train"]["recombined"] > 50
    assert train([source], "plain", recipe, recombine=0, steps=1)["tasks"]["train"]["recombined"] == 0

    from pointer_parser import PointerProcessor

    processor = PointerProcessor.from_pretrained("run")
    made = [row["input_ids"] for row in plans[0].tasks[0].recombined]
    assert not [line for line in lines if processor.read(line.split("\t")[0]).input_ids in made]
    assert processor.tokenizer.convert_tokens_to_ids("q") not in torch.tensor([id for ids in made for id in ids])


def test_a_functions_arguments_keep_their_places():
    def every(thing):
        return f"(call SW.all en.{thing})"

    def of_port(things, port):
        return f"(call SW.filter {things} (string home) (string =) en.port.{port})"

    def built(things, sign, year):
        return f"(call SW.filter {things} (string year) (string {sign}) (number {year}))"

    rows = []
    for thing, port, year in [("ship", "cork", 1901), ("crane", "oban", 1902), ("tug", "wick", 1903)]:
        rows += [
            (f"list {thing}s", every(thing)),
            (f"list {thing}s that are armed", f"(call SW.filter {every(thing)} (string guns))"),
            (f"list {thing}s from {port}", of_port(every(thing), port)),
            (f"list {thing}s built in {year}", built(every(thing), "=", year)),
            (f"list {thing}s built after {year}", built(every(thing), ">", year)),
            (f"list {thing}s from {port} built in {year}", built(of_port(every(thing), port), "=", year)),
        ]
    made = made_from("overnight", rows, tries=1000)
    combined = list(filter(None, (re.fullmatch(r"list (\w+)s from (\w+) built after (\d+)", text) for text in made)))
    assert len(combined) > 5
    for found in combined:
        assert made[found[0]] == built(of_port(every(found[1]), found[2]), ">", found[3])
    home, year = r"\(string home\) \(string =\) en\.port\.\w+", r"\(string year\) \(string [=>]\) \(number \d+\)"
    whole = rf"(\(call SW\.filter )*\(call SW\.all en\.\w+\)( (\(string guns\)|{home}|{year})\))*"
    assert [form for form in made.values() if not re.fullmatch(whole, form)] == []
