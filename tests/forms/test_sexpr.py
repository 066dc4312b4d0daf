"""S-expressions as GrailQA and Lispress write them."""

import pytest

from mr_forms import FormError, get_formalism

SEXPR = get_formalism("sexpr")
XSD = "http://www.w3.org/2001/XMLSchema#"


def template(form):
    return SEXPR.template(SEXPR.parse(form))


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (
            "(COUNT (AND sea.boat (JOIN (R sea.port.boats) g.11b_x)))",
            "COUNT(and(sea.boat, JOIN(R(sea.port.boats), <entity>)))",
        ),
        ("(ARGMAX sea.boat sea.boat.length)", "ARGMAX(sea.boat, sea.boat.length)"),
        (f"(le sea.boat.length 9.5^^{XSD}float)", "le(sea.boat.length, <number>)"),
        (f"(JOIN built 1931^^{XSD}gYear)", "JOIN(built, <datetime>)"),
        ("(JOIN sea.boat.name Red Admiral)", "JOIN(sea.boat.name, <string>)"),
        ("(open (site example.org) (title true north))", "open(site(<string>), title(<string>))"),
        ('(Meet :who #(PersonName "Ines") :at #(Number 4))', "Meet(:who(<PersonName>), :at(<number>))"),
        ("(:start (Find 3L true))", ":start(Find(<number>, <boolean>))"),
        ("^Unit (> ^Long (size (^((List Event)) Empty)) 0L)", ">(size(Empty[(List Event)]), <number>)"),
        ("(let (x3 (Now)) (Meet x3 (x3) x4))", "let($0, Now, Meet($0, $0, <string>))"),
        ("(lambda (^Event x0) (long x0))", "lambda($0, long($0))"),
        ("(Meet () #(List[Path] []))", "Meet((), <List[Path]>)"),
        ("()", "()"),
        ("(^ (size a) 2)", "^(size(<string>), <number>)"),
    ],
)
def test_template(form, expected):
    assert str(template(form)) == expected


@pytest.mark.parametrize(
    ("form", "longer", "added"),
    [
        ("(JOIN a.b m.01)", "(AND a.c (JOIN a.b m.02))", {"a.c"}),
        ("(Meet :at 1)", '(Meet :at 2 :about "tea")', {":about(<string>)"}),
    ],
)
def test_a_class_or_a_keyword_adds_one_condition(form, longer, added):
    few, more = (set(SEXPR.conditions(template(text))) for text in (form, longer))
    assert more == few | added


@pytest.mark.parametrize("form", ["word", "#", "^Long", "^long (f)", "# (f)", "#x (f)", "(f) (g)"])
def test_malformed_expressions(form):
    with pytest.raises(FormError):
        SEXPR.parse(form)
