"""Whatever the text, a reader gives a tree or the project's own error."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_forms import FormError, MrkitError, formalism_names, get_formalism, parse
from mr_forms.limits import MAX_DEPTH, MAX_LENGTH
from mr_forms.scoring.matching import same_meaning
from support.forms import EVERY_FORM, FORMS

MARKS = [*"()[]{},;:.'\"`\\/-+*=<>?$#~@_|^! \n\t\0é東", "and", "not", "select", "as", "1e", "lambda", "call", "var"]


def test_every_formalism_has_sample_forms():
    assert {*FORMS, "text"} == set(formalism_names())


@st.composite
def damaged(draw, mr):
    tokens = get_formalism(mr).notation.split(draw(st.sampled_from(FORMS[mr])))
    for _ in range(draw(st.integers(1, 3))):
        place, dropped = draw(st.integers(0, len(tokens))), draw(st.integers(0, 3))
        tokens[place : place + dropped] = draw(st.lists(st.sampled_from(MARKS + tokens), max_size=2))
    return " ".join(tokens)


@pytest.mark.parametrize("mr", FORMS)
@given(st.data())
def test_no_text_raises_another_error(mr, data):
    text = data.draw(damaged(mr) | damaged(mr) | st.text() | st.lists(st.sampled_from(MARKS)).map("".join))
    formalism = get_formalism(mr)
    try:
        template = formalism.template(formalism.parse(text))
    except FormError as error:
        assert len(str(error).splitlines()) <= 4
    else:
        assert all(isinstance(condition, str) for condition in formalism.conditions(template))
        assert len(list(formalism.constructs(template))) == template.size
        assert same_meaning(formalism, text, text)
        assert all(isinstance(frame.intent, str) for frame in formalism.frames(text) or [])


@pytest.mark.parametrize(("mr", "form"), EVERY_FORM)
def test_trailing_text_and_missing_ends_are_refused(mr, form):
    assert parse(form, mr).size > 1
    for broken in [form + " ) x", f"{form} {form}", "( " + form]:
        with pytest.raises(FormError):
            parse(broken, mr)


@pytest.mark.parametrize(("mr", "form"), EVERY_FORM)
def test_tidying_changes_only_spacing(mr, form):
    notation = get_formalism(mr).notation
    tidy = notation.tidy(form)
    assert parse(tidy, mr) == parse(form, mr)
    assert notation.same(tidy, form) and notation.is_balanced(tidy) and notation.tidy(tidy) == tidy


@pytest.mark.parametrize(
    "form",
    ["a = 1", "SELECT a, FROM t", "SELECT FROM t", "SELECT a FROM t WHERE", "FROM t", "SELECT 'a", "DROP TABLE t"],
)
def test_sql_is_never_repaired(form):
    with pytest.raises(FormError):
        parse(form, "sql")


@pytest.mark.parametrize(
    ("mr", "other"), [("sql", "funql"), ("funql", "sql"), ("funql", "lambda"), ("lambda", "funql"), ("amr", "lambda")]
)
def test_another_formalisms_form_is_refused(mr, other):
    with pytest.raises(FormError, match=f"not valid {mr}"):
        parse(FORMS[other][0], mr)


@pytest.mark.parametrize("form", ["(b / boat :mod~e.1)", "(b /~e.1 :mod -)", "(b / boat :mod~e.1 :quant 2)"])
def test_an_alignment_is_no_target(form):
    with pytest.raises(FormError, match="expected something after"):
        parse(form, "amr")


def test_the_caret_points_at_the_fault():
    with pytest.raises(FormError) as caught:
        parse("answer(boat(all) all)", "funql")
    _, excerpt, caret = str(caught.value).splitlines()
    assert excerpt[caret.index("^") :] == "all)"


@pytest.mark.parametrize(
    ("mr", "opening", "middle", "closing"),
    [
        ("funql", "f(", "x", ")"),
        ("prolog", "\\+ ", "f(X)", ""),
        ("lambda", "(f ", "x", ")"),
        ("sql", "SELECT (", "1", ")"),
        ("json", "[", "1", "]"),
        ("top", "[IN:A ", "x", " ]"),
        ("amr", "(a / b :c ", "1", ")"),
    ],
)
@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 10_000])
def test_deep_forms_are_refused(mr, opening, middle, closing, depth):
    with pytest.raises(FormError, match="nested more deeply") as caught:
        parse(opening * depth + middle + closing * depth, mr)
    assert len(str(caught.value)) < 400


def test_long_forms_are_refused():
    with pytest.raises(FormError, match="past the limit"):
        parse("f(" + "x" * MAX_LENGTH + ")", "funql")


@pytest.mark.parametrize(
    ("name", "message"), [("funkl", "Did you mean 'funql'"), ("sql:oracel", "oracle"), ("top:mysql", "Only SQL")]
)
def test_unknown_names(name, message):
    with pytest.raises(MrkitError, match=message):
        get_formalism(name)
