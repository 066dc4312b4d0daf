"""Renaming Prolog's variables by first appearance."""

import random

import pytest

from mr_forms import parse
from mr_forms.formalisms.prolog import letter_variables
from mr_forms.scoring.matching import equivalent


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("answer(B,(boat(B),in(B,A),port(A)))", "answer(A,(boat(A),in(A,B),port(B)))"),
        (
            "answer(_71, ( boat(_71), crew(_71,_), name(_71,'_71') )).",
            "answer(A, ( boat(A), crew(A,_), name(A,'_71') )).",
        ),
        ("answer(J,(language(J,C),const(C,C)))", "answer(A,(language(A,B),const(B,C)))"),
        ("answer(X,(Boat(X),Y is X+1))", "answer(A,(Boat(A),B is A+1))"),
    ],
)
def test_only_variables_change(form, expected):
    assert letter_variables(form) == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_names_given_make_no_difference(seed):
    chance = random.Random(seed)
    shape = (
        "answer(" + ",".join(f"near({{{chance.randrange(40)}}},{{{chance.randrange(40)}}})" for _ in range(40)) + ")"
    )
    names = [*"ABCDEFGHIJ", "A1", "B1", *(f"_{number}" for number in range(28))]
    one, other = (shape.format(*chance.sample(names, 40)) for _ in range(2))
    assert letter_variables(one) == letter_variables(other)
    assert equivalent(parse(one, "prolog"), parse(letter_variables(one), "prolog"), {","})
