import json

import pytest

from support.forms import FORMS
from support.grammars import grammar_in


def test_a_row_of_a_grammar(mrkit, write):
    write("rows.csv", 'question,form\nAl sails \x1b[2J,"ask (sail(x _ 4) AND (by(x _ 4, Al) AND past(x _ 4)))"')
    assert mrkit("inspect", "rows.csv", "--mr", write("my.lark", grammar_in("brackets"))).out.splitlines() == [
        "Row 1: Al sails �[2J",
        "  form        ask (sail(x _ 4) AND (by(x _ 4, Al) AND past(x _ 4)))",
        "  tree        start(form(and(condition(sail, x _ 4), condition(by, x _ 4, Al), condition(past, x _ 4))))",
        "  template    start(form(and(condition(sail, $0), condition(by, $0, <string>), condition(past, $0))))",
        "  values      Al <string>",
        "  variables   x _ 4",
        "  conditions  condition(sail, _)",
        "              condition(by, _, <string>)",
        "              condition(past, _)",
        "  unordered   sail(x _ 4)  ·  by(x _ 4, Al)  ·  past(x _ 4)",
    ]


def forms_file(write, forms):
    return write("forms.jsonl", "\n".join(json.dumps({"utterance": "go", "target": form}) for form in forms))


@pytest.mark.parametrize("mr", [*FORMS, "text"])
def test_every_formalism_is_shown(mrkit, write, mr):
    forms = FORMS.get(mr, ["any text"])
    found = mrkit.json("inspect", forms_file(write, forms), "--mr", mr)
    assert [row["form"] for row in found["rows"]] == forms and all(row["template"] for row in found["rows"])
    assert mrkit("inspect", "forms.jsonl", "--mr", mr).out.count("  unordered ") == len(forms)


@pytest.mark.parametrize(
    ("mr", "form", "expected"),
    [
        ("term", "f(1, 2, a=3, b=[4, 5])", [["a=3", "b=[4,5]"]]),
        ("funql", "f(intersection(a(x), b(x)), c(x, y))", [["a(x)", "b(x)"]]),
        ("top", "[IN:GO [SL:TO Vigo ] [SL:BY sea ] ]", [["SL:BY sea", "SL:TO Vigo"]]),
        ("sparql", "ASK { ?a p ?b . ?b q ?c }", [["?a p ?b", "?b q ?c"]]),
        ("sparql", "ASK { ?a p ?b . OPTIONAL { ?b q ?c } }", []),
        ("sparql", "ASK { { ?a p ?b } UNION { ?a q ?b } }", [["group(p(?a, ?b))", "group(q(?a, ?b))"]]),
        ("sql", "SELECT a, b FROM t WHERE a = 1 OR b = 2", [["=(a, 1)", "=(b, 2)"]]),
        ("amr", "(g / go :polarity -)", [["top(g)", "/(g, go)", ":polarity(g, -)"]]),
    ],
)
def test_only_what_may_change_places_is_called_unordered(mrkit, write, mr, form, expected):
    [row] = mrkit.json("inspect", forms_file(write, [form]), "--mr", mr)["rows"]
    assert sorted(map(sorted, row["unordered"])) == sorted(map(sorted, expected))


def test_words_that_fill_no_slot_are_no_values(mrkit, write):
    [row] = mrkit.json("inspect", forms_file(write, ["[IN:GO sail to [SL:TO Vigo ] ]"]), "--mr", "top")["rows"]
    assert row["values"] == [{"text": "Vigo", "type": "string"}]


def test_choosing_rows_and_malformed_ones(mrkit, write):
    command = ("inspect", forms_file(write, ["a(x)", "b(x)", "c(", "d(x)", "e(x)"]), "--mr", "funql")
    assert "forms.jsonl, line 3: not valid funql" in mrkit.refusal(*command)
    found = mrkit.json(*command, "--start", 2, "--rows", 2, "--skip-invalid")
    assert ([row["row"] for row in found["rows"]], found["skipped"]) == ([2, 4], 1)
    assert "has only 5 rows" in mrkit.refusal(*command, "--start", 6)
