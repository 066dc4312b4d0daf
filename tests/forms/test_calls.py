"""`term` reads Python's calls, and looser ones."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_forms import FormError, get_formalism, parse
from mr_forms.scoring.matching import same_meaning

TERM = get_formalism("term")

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
SCALARS |= st.binary(max_size=5) | st.text("'\"\\#:{}(), \n")
LITERALS = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(SCALARS, inner) | st.sets(SCALARS),
    max_leaves=8,
)


@given(LITERALS, LITERALS)
def test_any_literal_is_an_argument(first, second):
    form = f"[boats.find({first!r}, near={second!r}), wait()]"
    assert [frame.intent for frame in TERM.frames(form)] == ["boats.find", "wait"]
    tidy = TERM.notation.tidy(form)
    assert TERM.reads(form) and TERM.notation.is_balanced(form) and TERM.notation.same(tidy, form)
    assert same_meaning(TERM, tidy, form)
    if first != second:
        assert not same_meaning(TERM, f"f({first!r})", f"f({second!r})")


@pytest.mark.parametrize(
    ("form", "plain"),
    [
        ("f('''a 'b'\n) c''', \"\"\"say \"hi\" \"\"\")", "f(\"a 'b'\\n) c\", 'say \"hi\" ')"),
        (r"f(u'\x41\N{DEGREE SIGN}', R'\n', '\d')", r"f('A°', '\\n', '\\d')"),
        ("f('a' \"b\")", "f('ab')"),
        ("f(- 5, +5, (5), 0b11, 1., 1.0-2j, ...)", "f(-5, 5, 5, 3, 1, 1-2.0j, ...)"),
        ("  f(\n  a=1,  # it's one (1\n  b=2,\n)  #done", "f(a=1, b=2)"),
        ("f(a=\\\n1)", "f(a=1)"),
        ("f(*[1, 2], **{'a': 3})", "f(1, 2, a=3)"),
        ("db.find({'é':1.50}).limit(5)", "db.find({'é': 1.5}).limit(5.0)"),
        ("f({10:30,True:[]})", "f({10: 30, True: []})"),
    ],
)
def test_pythons_spellings(form, plain):
    for spelled in (form, TERM.notation.tidy(form)):
        assert TERM.reads(spelled) and same_meaning(TERM, spelled, plain)


@pytest.mark.parametrize(
    ("form", "template"),
    [
        ("get-route(from=home, by=cable-car, 3)", "get-route(from=(home), by=(cable-car), <number>)"),
        ("f(2031-11-12, 10:30, 02134, true, None)", "f(<datetime>, <datetime>, <number>, <boolean>, None)"),
        ("f(http://a.org/b, #fff, c#, {city}, o'clock)", "f(http://a.org/b, #fff, c#, {city}, o'clock)"),
        (r'f("C:\Users", [k=g(x)])', "f(<string>, [](k=(g(x))))"),
        (
            "f(at=(1, 2), by={'k': ['a', 'b']}, of={1, 2})",
            "f(at=((,)(<number>, <number>)), by=({}(k:([](<string>)))), of=({,}(<number>)))",
        ),
    ],
)
def test_templates(form, template):
    assert str(TERM.template(TERM.parse(form))) == template


@pytest.mark.parametrize("form", ["f({1: 2, 3})", "f({'a':})", "f(a={1:2)", "f(,)", "f(a b)", "f(), g()", "{'a': 1}"])
def test_malformed_calls(form):
    with pytest.raises(FormError):
        parse(form, "term")


def test_braces_and_colons_are_tokens():
    tokens = ["f", "(", "10:30", ",", "{", "'a'", ":", "r", "'b'", ",", "1", ":", "2", "}", ")"]
    assert TERM.notation.split("".join(tokens)) == tokens
