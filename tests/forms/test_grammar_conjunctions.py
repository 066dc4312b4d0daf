"""A conjunction is unordered however its rule is written, and nothing else is."""

import random

import pytest

from metric_iss import iss
from mr_forms import get_formalism
from mr_forms.scoring import score
from mr_forms.scoring.matching import same_meaning
from support.grammars import STYLES, events, form_in, grammar_in

WORDS = 'condition: "?" NAME\nNAME: /[a-z]\\b/\n%ignore " "'


@pytest.mark.parametrize("style", STYLES)
def test_operands_come_in_any_order_and_all_of_each_counts(write, style):
    grammar, rng = get_formalism(write("my.lark", grammar_in(style))), random.Random(0)
    for _, conditions in events(count=6):
        form, shuffled = form_in(style, conditions), rng.sample(conditions, len(conditions))
        assert same_meaning(grammar, form, form_in(style, shuffled))
        assert not same_meaning(grammar, form, form_in(style, shuffled[1:]))
    for one, other in [("p(Ann, Bo) q(Cy)", "p(Bo, Ann) q(Cy)"), ("p(Ann) q(Bo)", "p(Bo) q(Ann)")]:
        forms = [form_in(style, text.replace(") ", ")|").split("|")) for text in (one, other)]
        assert not same_meaning(grammar, *forms)


def test_an_infix_conjunction_is_one_node_for_iss(write):
    styles = ["flat", "left", "right", "alias", "through another", "tail", "brackets", "own brackets", "ambiguous"]
    scores = {
        style: iss([form_in(style, own) for _, own in events()], write("my.lark", grammar_in(style)))
        for style in styles
    }
    assert {(found.iss, found.pairs) for found in scores.values()} == {(scores["flat"].iss, scores["flat"].pairs)}
    named = get_formalism(write("my.lark", grammar_in("call")))
    assert str(named.parse("ask and(p(Al),and(q(Al),r(Al)))")).count("and(") == 2


@pytest.mark.parametrize(
    ("rules", "same", "different"),
    [
        ('and: "not"? NAME ("and" "not"? NAME)*', "not a and b = b and not a", "not a and b = not b and a"),
        ('and: "not"? NAME ("and" NAME)*', "a and b = b and a", "not a and b = not b and a"),
        ('and: "not"? NAME ("and" and)?', "a and not b = not b and a", "not a and b = a and not b"),
        ('and: NAME ("and" "not"? and)?', "a and b = b and a", "a and not b and c = b and not a and c"),
        ('and: NAME ("not"? NAME)*', "a b = b a", "a not b = b not a"),
        ('and: ("with" NAME | "no" NAME)+', "with a no b = no b with a", "with a no b = with b no a"),
        ('and: NAME (("and" | "or") NAME)*', "a and b = b and a", "a and b or c = a or c and b"),
        ('and: NAME (("and" | "or") NAME)*', "a and b = b and a", "a and b = a or b"),
        ('and: NAME (("and" | "minus") NAME)*', "a and b = b and a", "a minus b = b minus a"),
        ('and: NAME (OP NAME)*\nOP: "&" | "->"', "a & b = b & a", "a -> b = b -> a"),
        ('and: and "&" NAME | and "->" NAME | NAME', "a -> b & c & d = a -> b & d & c", "a -> b = b -> a"),
        ('and: NAME ("%" NAME)* ";"', "a % b; = b % a;", "a % b; = a % c;"),
        ('and: NAME (JOIN NAME)*\nJOIN: "^" | "⊓"', "a ^ b ^ c = c ^ a ^ b", "a ^ b = a ^ c"),
        ('and: NAME _WITH and | NAME\n_WITH: /with|plus/', "a with b = b with a", "a with b = a with c"),
        ('and: NAME (OP NAME)*\nOP: "and" | "or"', "a and b = b and a", "a and b or c = c and b or a"),
        ('and: NAME "and" and | NAME "or" and | NAME', "a and b = b and a", "a and b or c and d = c and b or a and d"),
        ('and: NAME (("," | "and") NAME)*', "a, b and c = c and a and b", "a, b = a, c"),
        ('and: NAME "<" NAME ("and" NAME "<" NAME)*', "a<b and c<d = c<d and a<b", "a<b = b<a"),
        ('and: NAME "<" NAME ("and" and)?', "a<b and c<d = c<d and a<b", "a<b and c<d = a<d and c<b"),
        ('and: (NAME "," NAME ";")+', "a,b; c,d; = c,d; a,b;", "a,b; c,d; = a,c; b,d;"),
        ("and: (NAME condition)+", "a ?b c ?d = c ?d a ?b", "a ?b c ?d = a ?d c ?b"),
        ('and: NAME+ ("and" NAME+)*', "a b and c = c and a b", "a b and c = b a and c"),
        ('and: NAME+ ("%" NAME+)*', "a b % c = c % a b", "a b % c = a % b c"),
        ('and: "go" NAME "by" NAME ("&" NAME)*', "go a by b & c = go a by c & b", "go a by b = go b by a"),
        ('and: "(" NAME "," NAME ")" ("and" and)?', "(a,b) and (c,d) = (c,d) and (a,b)", "(a,b) = (b,a)"),
        ('and: "(" r ")" "&" "(" r ")"\nr: and | NAME r?', "(a)&((b)&(c)) = ((c)&(a))&(b)", "(a b)&(c) = (b a)&(c)"),
        ('and: or ("&" or)*\nor: NAME ("|" NAME)* | "(" and ")"', "a & (b & c|d) = c|d & b & a", "a|b = b|a"),
        ('and: ("wifi" | "pool") ("and" ("wifi" | "pool"))*', "wifi and pool = pool and wifi", "wifi = pool"),
        ('and: "[" NAME ("," NAME)* "]" | "{" NAME ("," NAME)* "}"', "[a, b] = [b, a]", "[a, b] = {a, b}"),
        ('and: fact* NAME ("and" NAME)*\nfact: "*" NAME ";"', "*a; *b; c and d = *b; *a; d and c", "*a; c = *c; a"),
        ('and: "not" and | NAME ("and" and)?', "not a and b = not b and a", "not a and b = a and not b"),
        ('and: and "*" | and NAME | NAME', "a b * = b a *", "a * b = a b *"),
        ('and: "all" NAME "," and | NAME ("&" and)?', "all a, b & c = all a, c & b", "all a, b & c = b & all a, c"),
        ('and: and "&" and | "not" "(" and ")" | NAME', "not(a & b) = not(b & a)", "not(not(a & b)) = not(a & b)"),
        ('and: and "&" NAME | and "&" condition | NAME', "a & ?b & c = c & a & ?b", "a & ?b = b & ?a"),
        ('and: "and" | "or"', "and = and", "and = or"),
        ('and: "and" pair\npair: NAME "(" NAME ("," NAME)* ")"', "and f(a,b) = and f(a, b)", "and f(a,b) = and f(b,a)"),
    ],
)  # fmt: skip
def test_what_belongs_to_an_operand_stays_with_it(write, rules, same, different):
    grammar = get_formalism(write("my.lark", f'start: and | "!" condition\n{rules}\n{WORDS}'))
    assert same_meaning(grammar, *same.split(" = "))
    assert not same_meaning(grammar, *different.split(" = "))


def test_spacing_that_is_spelled_out_is_spacing_but_a_space_among_characters_is_not(write):
    rules = 'start: and\nand: condition (_GAP "&" _GAP condition)*\ncondition: "<" CHARACTER+ ">"\n_GAP: / +/\n'
    grammar = get_formalism(write("my.lark", rules + "CHARACTER: /[a-z ]/"))
    assert same_meaning(grammar, "<a b> & <c>", "<c>  &  <a b>")
    assert not same_meaning(grammar, "<a b> & <c>", "<ab> & <c>")


@pytest.mark.parametrize("atom", ["atom: /[a-z ]/", 'atom: /[a-z]/ | " "', 'atom: /[a-z]/ GAP_VALUE*\nGAP_VALUE: " "'])
def test_a_space_that_means_something_counts_in_exact_match(write, atom):
    rules = 'start: condition+\ncondition: atom "*"?\n'
    found = score(["a *", "a  b", "a ", "a b"], ["a*", "a b", "a", "a b"], write("my.lark", rules + atom))
    assert [(own["exact_match"], own["equivalent_match"]) for own in found.verdicts] == [(0, 0)] * 3 + [(1, 1)]


def test_a_space_that_is_ignored_changes_no_match(write):
    grammar = write("my.lark", grammar_in("flat"))
    assert score(["ask p(x  _ 1) AND q( x _ 1 )"], ["ask p(x _ 1) AND q(x _ 1)"], grammar).summary["exact_match"] == 100


def test_an_imported_conjunction_is_one(write):
    write("logic.lark", 'form: conjunction\nconjunction: condition ("&" condition)*\ncondition: /[a-z]/')
    assert same_meaning(get_formalism(write("my.lark", "start: form\n%import .logic.form")), "a&b", "b&a")


def test_a_long_list_is_not_too_deep(write):
    grammar, conditions = get_formalism(write("my.lark", grammar_in("left"))), [f"p(x _ {n}, Al)" for n in range(200)]
    assert grammar.parse(form_in("left", conditions)).depth == 5
    grammar = get_formalism(write("my.lark", grammar_in("flat")))
    assert grammar.parse(form_in("flat", conditions * 10)).depth == 5
