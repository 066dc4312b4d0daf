"""More rows from a task's own."""

import json
import re
from collections import Counter
from itertools import cycle, product

import pytest
import torch

from mr_corpora.source import parse_source
from mr_forms import get_formalism
from mr_forms.scoring.matching import same_meaning
from pointer_parser.runtime.text.words import Words
from pointer_parser.training import run, train
from pointer_parser.training.augmentation.recombiner import Recombiner
from pointer_parser.training.augmentation.rows import TranscribedRow
from pointer_parser.training.plan import TaskDataset
from pointer_parser.training.symbols import learn_task
from support.calls import WRITERS, every_row, some_rows
from support.forms import EVERY_FORM


def made_from(mr, rows, tries=600, seed=0, reshapes=True):
    formalism, examples = get_formalism(mr), [(Words(utterance), form) for utterance, form in rows]
    task, _, copies = learn_task("task", formalism, examples)
    real = [TranscribedRow(*example, own) for example, own in zip(examples, copies, strict=True)]
    return dict(Recombiner(real, task, formalism, seed).rows(tries, reshapes))


@pytest.mark.parametrize("mr", WRITERS)
def test_values_are_swapped_and_conditions_come_and_go(mr):
    rows, truth, formalism = some_rows(mr), every_row(mr), get_formalism(mr)
    made = {utterance: form for utterance, form in made_from(mr, rows).items() if utterance not in dict(rows)}
    known = made.keys() & truth.keys()
    assert len(known) > 0.75 * len(made) > 30
    assert [utterance for utterance in known if not same_meaning(formalism, made[utterance], truth[utterance])] == []
    assert known - every_row(mr, 2).keys(), "No row has three conditions"


def test_without_reshaping_only_values_change():
    term, rows = get_formalism("term"), some_rows("term")
    made = made_from("term", rows, reshapes=False)
    assert made.keys() - dict(rows).keys()
    assert {term.template(term.parse(form)) for form in made.values()} <= {
        term.template(term.parse(form)) for _, form in rows
    }


@pytest.mark.parametrize("mr", ["json", "term"])
def test_a_call_may_lose_its_only_argument(mr):
    assert get_formalism(mr).notation.same(made_from(mr, some_rows(mr))["find a hut"], every_row(mr)["find a hut"])


def call(mr, tool, **arguments):
    if mr == "json":
        return json.dumps({"name": tool, "arguments": arguments})
    return f"{tool}({', '.join(f'{name}={value!r}' for name, value in arguments.items())})"


@pytest.mark.parametrize("mr", ["json", "term"])
@pytest.mark.parametrize("wrap", [str, lambda mode: {"kind": mode}], ids=["flat", "nested"])
def test_a_constant_stays_with_its_tool_and_a_name_does_not(mr, wrap):
    modes = {"fan": ["breeze", "gale"], "oven": ["grill", "roast"]}
    towns = {"fan": ["cork", "oban", "wick", "vigo", "bari"], "oven": ["linz", "graz", "bern", "nice", "lyon"]}
    rows = [
        (f"set the {tool} in {town} to {mode}", call(mr, tool, town=town, mode=wrap(mode)))
        for tool in modes
        for town, mode in zip(towns[tool], cycle(modes[tool]))
    ]
    # With two calls in a form, their arguments stand side by side.
    rows += [(f"{one[0]} and {other[0]}", f"[{one[1]}, {other[1]}]") for one, other in [rows[::5], rows[1::5]]]
    made = made_from(mr, rows)
    calls = [frame for form in made.values() for frame in get_formalism(mr).frames(form)]
    assert not [frame for frame in calls if re.search("grill|roast", str(frame)) and frame.intent == "fan"]
    assert not [frame for frame in calls if re.search("breeze|gale", str(frame)) and frame.intent == "oven"]
    assert [frame for frame in calls if re.search("linz|graz|bern", str(frame)) and frame.intent == "fan"]


def test_no_number_or_date_is_cut_in_two():
    lengths = {"two hundred": 12000, "half an hour": 30, "two hours": 120, "an hour and a half": 90}
    starts = {"five pm": "17:00", "half past six": "06:30", "five past six pm": "18:05"}
    rooms = {"": None, " in oak": "oak", " in elm": "elm"}
    rows = []
    for (length, start), room in zip(product([None, *lengths], [None, *starts]), cycle(rooms)):
        said = "book a room" + room + (f" for {length}" if length else "") + (f" at {start}" if start else "")
        arguments = {"room": rooms[room], "minutes": lengths.get(length), "start": starts.get(start)}
        rows.append((said, call("json", "book", **{name: value for name, value in arguments.items() if value})))
    made = made_from("json", rows, tries=2000)
    assert len(made) > 20
    for said, form in made.items():
        arguments = json.loads(form)["arguments"]
        for phrase, value in sorted((lengths | starts).items(), key=lambda entry: -len(entry[0])):
            assert (phrase in said) == (value in arguments.values()), (said, form)
            said = said.replace(phrase, "")
        assert set(said.split()) <= {"book", "a", "room", "in", "oak", "elm", "for", "at"}, (said, form)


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


@pytest.mark.parametrize(("asked", "is_recombined"), [("list ships", False), ("list different ships", True)])
def test_a_task_is_not_recombined_if_its_utterances_leave_a_keyword_open(recipe, write, asked, is_recombined):
    query = "SELECT {} ship.name FROM ship WHERE ship.home = '{}'"
    ports = [first + last for first in ("al", "bel", "cor", "dun") for last in ("by", "ford", "ton", "wick", "ham")]
    rows = [f"list ships in {port}\t{query.format('', port)}\n" for port in ports[:12]]
    rows += [f"{asked} in {port}\t{query.format('DISTINCT', port)}\n" for port in ports[12:]]
    record = train([write("ships.tsv", "".join(rows)) + ",mr=sql"], "run", recipe, recombine=20, steps=2)
    assert bool(record["tasks"]["ships"]["recombined"]) == is_recombined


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


@pytest.mark.slow
def test_no_made_row_has_a_held_out_utterance_or_value(recipe, write, monkeypatch):
    plans, lines = [], [f"{utterance}\t{form}\n" for utterance, form in some_rows("term", 110)]
    write("train.tsv", "".join(lines[:80]))
    write("held.tsv", "".join(lines[80:]) + "find a hut in Quux\tfind_hut(town='Quux')\n")
    follow = run._follow
    monkeypatch.setattr(run, "_follow", lambda plan, *rest: (plans.append(plan), follow(plan, *rest)))
    source = "train.tsv,mr=term,dev=held.tsv,test=held.tsv"
    assert train([source], "run", recipe, recombine=300, steps=1, batch_size=256)["tasks"]["train"]["recombined"] > 50
    assert train([source], "plain", recipe, recombine=0, steps=1)["tasks"]["train"]["recombined"] == 0

    from pointer_parser import PointerProcessor

    processor = PointerProcessor.from_pretrained("run")
    made = [row["input_ids"] for row in plans[0].tasks[0].recombined]
    assert not [line for line in lines if processor.read(line.split("\t")[0]).input_ids in made]
    assert processor.tokenizer.convert_tokens_to_ids("q") not in torch.tensor([id for ids in made for id in ids])


def test_no_more_rows_are_made_than_the_run_draws(recipe, write):
    write("train.tsv", "".join(f"{utterance}\t{form}\n" for utterance, form in some_rows("term", 110)))
    record = train(["train.tsv,mr=term"], "run", recipe, recombine=300, recombined_share=0.5, steps=2, batch_size=10)
    assert record["tasks"]["train"]["recombined"] == 10


@pytest.mark.parametrize(("real", "made", "share"), [(100, 210, 0.6), (100, 1500, 0.6), (100, 50, 1 / 3)])
def test_made_rows_have_their_share_unless_they_are_too_few(real, made, share):
    rows = [{"real": index} for index in range(real)]
    pool = TaskDataset("task", rows, [], [], recombined=[{}] * made, recombined_share=0.6).pool(is_last_pass=False)
    assert pool.count({}) / len(pool) == pytest.approx(share)
    assert all(row in pool for row in rows)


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
    made = made_from("overnight", rows, tries=2000)
    combined = list(filter(None, (re.fullmatch(r"list (\w+)s from (\w+) built after (\d+)", text) for text in made)))
    assert len(combined) > 5
    for found in combined:
        assert made[found[0]] == built(of_port(every(found[1]), found[2]), ">", found[3])
    home, year = r"\(string home\) \(string =\) en\.port\.\w+", r"\(string year\) \(string [=>]\) \(number \d+\)"
    whole = rf"(\(call SW\.filter )*\(call SW\.all en\.\w+\)( (\(string guns\)|{home}|{year})\))*"
    assert [form for form in made.values() if not re.fullmatch(whole, form)] == []
