import random

import pytest

from mr_forms.scoring import score

MEASURES = ("intent_accuracy", "slot_precision", "slot_recall", "slot_f1")
GOLD = [
    'sail(origin="Oban", to="Wick")',
    'sail(to="Ayr", crew=2)',
    'moor(port="Ayr")',
    'moor(port="Oban")',
]
PREDICTED = [
    'sail(to="Oban")',
    'sail(to="Wick", crew=2.0, flag="red")',
    'sail(port="Ayr")',
    "moor(port=",
]


def measures(predictions, references, mr):
    summary = score(predictions, references, mr).summary
    return tuple(summary[name] for name in MEASURES)


@pytest.mark.parametrize(
    ("mr", "prediction", "reference"),
    [
        ("top", "[IN:SAIL sail to [SL:TO Wick ] on Monday ]", "[IN:SAIL sail to [SL:TO Wick ] [SL:DAY on Monday ] ]"),
        ("term", "sail(to='Wick')", 'sail(day="Monday", to="Wick")'),
        (
            "json",
            '{"arguments": {"to": "Wick"}, "name": "sail"}',
            '{"name": "sail", "arguments": {"to": "Wick", "day": "Monday"}}',
        ),
    ],
)
def test_a_missing_slot_costs_recall(mr, prediction, reference):
    assert measures([prediction], [reference], mr) == pytest.approx((100, 100, 50, 200 / 3))


def test_slots_are_counted_over_all_rows():
    # Two slots are right, of five predicted and six gold.
    assert measures(PREDICTED, GOLD, "term") == pytest.approx((50, 40, 100 / 3, 400 / 11))
    low, high = score(PREDICTED, GOLD, "term").summary["slot_f1_interval"]
    assert 0 <= low < 400 / 11 < high <= 100


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("[b(x=2), a(x=1)]", "[a(x=1), b(x=2)]", (100, 100, 100, 100)),
        ("[a(x=2), a(x=1)]", "[a(x=1), a(x=2)]", (100, 100, 100, 100)),
        ("[a(x=2), b(x=1)]", "[a(x=1), b(x=2)]", (100, 0, 0, 0)),
        ("[a(x=1), a(x=1)]", "[a(x=1)]", (0, 50, 100, 200 / 3)),
        ("[a(x=1)]", "[a(x=1), a(x=2)]", (0, 100, 50, 200 / 3)),
        ("a(x='1')", "a(x=1)", (100, 0, 0, 0)),
        ("a()", "a(x=1)", (100, 0, 0, 0)),
        ("a()", "a()", (100, None, None, None)),
        ("[]", "[]", (100, None, None, None)),
        ("[", "[]", (0, None, None, None)),
    ],
)
def test_calls_are_paired_before_their_slots_are_compared(prediction, reference, expected):
    assert measures([prediction], [reference], "term") == pytest.approx(expected)


def test_each_label_has_its_figures_and_confusions():
    tables = score(PREDICTED, GOLD, "term", by_label=True).summary["by_label"]
    sail = {"support": 2, "predicted": 3, "precision": 200 / 3, "recall": 100, "f1": 80, "confusions": {}}
    assert tables["intents"]["sail"] == sail
    assert tables["intents"]["moor"]["confusions"] == {"sail": 1, "(malformed)": 1}
    assert {name: figures["confusions"] for name, figures in tables["slots"].items()} == {
        "port": {"(malformed)": 1},
        "to": {"(missing)": 1, "(wrong value)": 1},
        "origin": {"to": 1},
        "crew": {},
        "flag": {},
    }
    assert (tables["slots"]["flag"]["support"], tables["slots"]["flag"]["precision"]) == (0, 0)


def test_the_order_of_rows_changes_nothing():
    pairs = list(zip(PREDICTED, GOLD, strict=True)) * 3
    summary = score(*zip(*pairs, strict=True), "term", by_label=True).summary
    random.Random(0).shuffle(pairs)
    assert repr(score(*zip(*pairs, strict=True), "term", by_label=True).summary) == repr(summary)


def test_only_forms_with_intents_have_these_measures(mrkit, write):
    assert not {"by_label", *MEASURES} & score(["a(x)"], ["a(x)"], "funql", by_label=True).summary.keys()
    forms = write("forms.txt", "a(x)\n")
    assert "no intents" in mrkit.refusal("score", forms, forms, "--mr", "funql", "--by-label")


def test_the_command_shows_labels_when_asked(mrkit, write):
    command = [
        "score",
        write("predicted.txt", "\n".join(PREDICTED)),
        write("gold.txt", "\n".join(GOLD)),
        "--mr",
        "term",
    ]
    assert "by_label" not in mrkit.json(*command)
    assert mrkit.json(*command, "--by-label")["by_label"]["slots"]["crew"]["f1"] == 100
    lines = [" ".join(line.split()) for line in mrkit(*command, "--by-label").out.splitlines()]
    assert "origin to ×1 1 0.0 0.0 0.0" in lines


@pytest.mark.parametrize(
    ("mr", "named", "nameless"),
    [
        ("json", '{"name": "f"}', '{"skill": "NAME", "hut": "Oak"}'),
        ("json", '{"name": "f"}', '{"data": {"picked": "NAME"}}'),
        ("json", '{"name": "f"}', '{"nlu": {"top": {"label": "NAME"}, "slots": {"hut": "Oak"}}}'),
        ("json", '{"name": "f"}', '{"type": "function", "callee": "NAME"}'),
        ("json", '{"name": "f"}', '["NAME"]'),
        ("term", "f()", "[NAME]"),
    ],
)
def test_an_intent_with_no_name_is_not_taken_for_right(mr, named, nameless):
    book, cancel = nameless.replace("NAME", "book"), nameless.replace("NAME", "cancel")
    assert score([cancel], [book], mr).summary["intent_accuracy"] is None
    verdicts = score([named, cancel, book], [named, book, book], mr).verdicts
    assert [verdict["intent_match"] for verdict in verdicts] == [True, False, True]


def test_a_wrapper_is_not_the_name_of_its_call():
    book, cancel = (f'{{"result": {{"intent": "{name}", "slots": {{"hut": "Oak"}}}}}}' for name in ("book", "cancel"))
    assert score([cancel, book], [book, book], "json").summary["intent_accuracy"] == 50
