"""Rewrites of forms in a user's grammar."""

import json
import random
import subprocess
import sys
from contextlib import suppress

import pytest

from metric_iss import advise
from mr_forms import MrkitError, get_formalism
from mr_forms.rewrites import Chain, RestoreError, rewrite_names, undo
from mr_forms.rewrites.undoing.earley import EarleyParser
from mr_forms.scoring.matching import same_meaning
from pointer_parser.remote_code import bundle
from support.grammars import STYLES, events, form_in, grammar_in
from support.rewriting import fitted

ALL = ["implied", "order", "variables"]


def rows_in(style, **options):
    return [(said, form_in(style, conditions)) for said, conditions in events(**options)]


@pytest.mark.parametrize("style", STYLES)
def test_every_style_is_rewritten_alike_and_comes_back(write, style):
    grammar = get_formalism(write("my.lark", grammar_in(style)))
    chain = fitted(rewrite_names(grammar), grammar, rows_in(style))
    chain = Chain(grammar, json.loads(json.dumps(chain.to_data())))
    given = ["agent(x _ 41, Wen)", "past(x _ 41)", "raft(x _ 7)", "sail(x _ 41)", "theme(x _ 41, x _ 7)"]
    rewritten = chain.apply(form_in(style, given), "Wen sail a raft")
    dropped = "past" if "sail(" in rewritten else "sail"
    expected = ["agent(x _ 1, Wen)", "sail(x _ 1)", "past(x _ 1)", "theme(x _ 1, x _ 2)", "raft(x _ 2)"]
    assert rewritten == form_in(style, [own for own in expected if not own.startswith(dropped)])
    assert chain.undo(rewritten) == form_in(style, sorted(expected))
    for said, form in rows_in(style, seed=1, count=5):
        assert same_meaning(grammar, chain.undo(chain.apply(form, said)), form)


@pytest.mark.parametrize("style", STYLES)
def test_an_operand_that_is_left_alone_gets_its_conjunction_back(write, style):
    rows = [("go", form_in(style, [f"{verb}(x _ {n})", f"past(x _ {n})"])) for n in range(9) for verb in ("go", "run")]
    chain = fitted("implied", write("my.lark", grammar_in(style)), rows + [("go", form + " ") for _, form in rows])
    assert chain.apply(rows[0][1]) == form_in(style, ["go(x _ 0)"])
    assert chain.undo(form_in(style, ["run(x _ 77)"])) == form_in(style, ["run(x _ 77)", "past(x _ 77)"])


def test_the_way_back_goes_by_the_grammar_and_not_by_spacing(write):
    chain = fitted("implied", write("my.lark", grammar_in("flat")), rows_in("flat"))
    kept = "sail" if "sail(" in chain.apply("ask past(x _ 1) AND sail(x _ 1)") else "past"
    assert chain.undo(f"ask  {kept} ( x_3 )AND boat(x_4)") == "ask boat(x_4) AND past(x_3) AND sail(x_3)"


def test_an_exception_to_a_rule_is_marked_whatever_its_characters(write):
    grammar = write("my.lark", 'start: and\nand: condition ("&" condition)*\ncondition: /[^&]+/')
    chain = fitted(
        "implied", grammar, [("", f"[(]&\\d+&{'x' * n}") for n in range(1, 20)] + [("", "y" * n) for n in range(1, 20)]
    )
    assert chain.apply("[(]&\\d+&y").count("&") < 2
    for form in ["[(]&  '", '\\d+&")']:
        assert same_meaning(chain.formalism.original, chain.undo(chain.apply(form)), form)
        assert chain.formalism.reads(chain.apply(form))
    assert any(chain.apply(form).startswith("verbatim(") for form in ["[(]&  '", '\\d+&")'])


@pytest.mark.parametrize(
    ("variables", "forms", "expected"),
    [
        ("VARIABLE: /[0-9]+/", ["p 47 3 47 #47", "p 0"], "p 0 1 0 #47"),
        ("VARIABLE: /[ex][1-9][0-9]*/", ["p e7 x9 x1 e7"], "p e1 x1 x2 e1"),
        ("VARIABLE: /[ex][0-9]+/", ["p e7 x9 x5", "p e1 x2", "p x1 e2"], "p e1 x2 x3"),
        ("VARIABLE: /v[0-9]{2}/", ["p v40 v01"], "p v01 v02"),
        ("VARIABLE: /[A-Z]/", ["p Z X Z", "p X Y Z", "p X Y", "p X"], "p X Y X"),
        ("?variable: /\\?[a-z]+/", ["p ?ship", "p ?boat ?ship", "p ?boat"], "p ?boat"),
    ],
)
def test_variables_are_named_as_the_rows_name_them(write, variables, forms, expected):
    name = variables.partition(":")[0].lstrip("?")
    grammar = write(
        "my.lark", f'start: condition\ncondition: "p" ({name} | VALUE)+\nVALUE: /#[0-9]+/\n{variables}\n%ignore " "'
    )
    assert fitted("variables", grammar, [("", form) for form in forms]).apply(forms[0]) == expected


def test_a_variable_that_a_conjunction_binds_is_renamed_too(write):
    rules = 'start: and\nand: "some" VARIABLE ":" condition ("," condition)*\n'
    rules += "condition: /[a-w]+/ VARIABLE\nVARIABLE: /x[0-9]/"
    rows = [("", "some x7: big x7, old x7"), ("", "some x1: big x1")]
    assert fitted(ALL, write("my.lark", rules + '\n%ignore " "'), rows).apply(rows[0][1]) == "some x1: big x1, old x1"


@pytest.mark.parametrize("style", ["flat", "ambiguous", "recursive tail", "call", "side by side, right"])
def test_both_parsers_take_the_same_forms_and_damaged_ones_are_refused(write, style):
    grammar, rng = get_formalism(write("my.lark", grammar_in(style))), random.Random(0)
    parser, chain = EarleyParser(grammar.structure.grammar), fitted(ALL, grammar, rows_in(style))
    read = 0
    for _, form in rows_in(style, count=60):
        tokens = grammar.notation.split(form)
        start = rng.randrange(len(tokens))
        tokens[start : start + rng.randint(0, 2)] = rng.choices([*tokens, "'", "\\", "$"], k=rng.randint(0, 1))
        text, derived = "".join(tokens).strip(), None
        with suppress(RestoreError):
            derived = parser.derive(text)
            assert grammar.reads(chain.undo(text))
        assert bool(derived) == grammar.reads(text), text
        if derived:
            read += 1
            assert (
                derived.text == text
                and derived.children[1].children[0][2:4] == grammar._parser.derive(text).children[1].children[0][2:4]
            )
    assert 5 < read < 55


def test_a_form_with_too_many_readings_is_refused(write):
    chain = fitted(ALL, write("my.lark", grammar_in("ambiguous")), rows_in("ambiguous"))
    with pytest.raises(RestoreError, match="too many ways"):
        chain.undo(form_in("ambiguous", ["p(Al)"] * 400))


def test_the_way_back_runs_without_mrkit_and_lark(write, tmp_path):
    write("saved.py", bundle(undo.__module__))
    chain = fitted(ALL, write("my.lark", grammar_in("brackets")), rows_in("brackets"))
    rewritten = chain.apply("ask (past(x _ 8) AND sail(x _ 8))")
    program = (
        "import json, sys; from saved import undo, Notation; form, data, notation = json.load(sys.stdin);"
        "print(undo(form, data, Notation.from_data(notation)))"
    )
    given = json.dumps([rewritten, chain.to_data(), chain.formalism.notation.to_data()])
    run = subprocess.run([sys.executable, "-ESc", program], input=given, capture_output=True, text=True)
    assert run.stdout.strip() == "ask (past(x _ 1) AND sail(x _ 1))" != rewritten, run.stderr


def test_advice_on_a_grammar(write):
    utterances, forms = zip(*rows_in("flat"), strict=True)
    assert "variables" in advise(forms, write("my.lark", grammar_in("flat")), utterances).advice


def test_where_no_rewrite_applies_it_says_what_the_grammar_would_have_to_name(write):
    grammar = write("my.lark", grammar_in("flat").replace("conjunction", "list").replace("variable", "index"))
    found = advise([form for _, form in rows_in("flat")], grammar)
    assert found.candidates == [] and found.verdict[0] == "No rewrite applies to my.lark, so none was tried."
    assert "'conjunction'" in found.verdict[1] and "'_variable'" in found.verdict[1]
    with pytest.raises(MrkitError, match="name the rule that joins conditions"):
        fitted("order", grammar, rows_in("flat"))
