"""Which forms mean the same, in every formalism but SQL and SPARQL."""

import pytest

from mr_forms import Formalism, FormError, Tree, get_formalism, parse, value, variable
from mr_forms.limits import MAX_DEPTH
from mr_forms.scoring.matching import equivalent, same_meaning

WORLD = "edu.stanford.nlp.sempre.overnight.SimpleWorld"

SAME = [
    ("funql", "f(intersection(a(x),intersection(b(y),c(z))))", "f(intersection(intersection(c(z),a(x)),b(y)))"),
    ("funql", "port('cork', 2.50)", "port(cork, 25e-1)"),
    ("nlmaps", "query(nwr(keyval('a','b'),keyval('c','d')))", "query(nwr(keyval('c','d'),keyval('a','b')))"),
    ("prolog", "f(X,(a(X,'cork'),(b(X,2.0),c(Y))))", 'f(A,(c(B),b(A,2),a(A,"cork"))).'),
    ("prolog", "f(_,_)", "f(X,Y)"),
    ("lambda", "(lambda $0 e (and (a $0) (b $0 2:_i)))", "(LAMBDA x:e (AND (b x 2.0:_i) (a x)))"),
    ("lambda", "(and (exists $0 (a $0)) (b $0))", "(and (b $0) (exists $1 (a $1)))"),
    ("lambda", '(in $0 "cork":_ci)', "(in $0 cork:_ci)"),
    ("lambda", "(argmax $0 (a $0) (b $0))", "(argmax y (a y) (b y))"),
    ("overnight", "(call SW.f (number 3 en.km) (string a))", f'(call {WORLD}.f (number 3.0 en.km) (string "a"))'),
    ("overnight", "((lambda s (call f (var s))) en.a)", "((lambda t (call f (var t))) en.a)"),
    ("top", "[IN:GO take me to [SL:TO Cork ] [SL:BY bus ] ]", "[in:go [sl:by bus] [sl:to Cork]]"),
    (
        "amr",
        "(s / sail-01 :ARG0 (b / boy :ARG0-of (r / row-01)))",
        "(x / sail-01 :arg0 (y / boy :ARG0-OF (z / row-01)))",
    ),
    (
        "amr",
        "(w / wish :ARG0 (b / boy) :ARG1 (g / go :ARG0 b))",
        "(w / wish :ARG1 (g / go :ARG0 (b / boy :ARG0-of w)))",
    ),
    ("amr", "(b / boat~e.1 :mod (r / red) :quant 2 :quant 2)", "(b / boat :quant 2.0 :domain-of (r / red))"),
    ("json", '{"a": 1e2, "b": "\\u00e9"}', '{"b": "é", "a": 100.0}'),
    ("json", '{"name": "f", "arguments": "{\\"a\\": 1, \\"b\\": 2}"}', '{"name": "f", "arguments": {"b": 2, "a": 1}}'),
    ("term", "f(1, a='x', b={'k': {1, 2}, 'j': None})", 'f(1.0, b={"j": null, "k": {2, 1}}, a="""x""",)'),
    ("term", r"f(r'\d', 0x10, 1_000, True, -0.0)", r"f('\\d', 16, 1e3, true, 0)"),
    ("term", "f(from='a', to=(1,), by={'k': 0x10})", "f(by={'k': 16}, to=(1.0,), from=\"a\")"),
    ("term", "f(and(a, and(b, c)))", "f(and(c, a, b))"),
    ("sexpr", "(AND a.b (AND (JOIN c.d m.01) (lt e.f 2)))", "(and (LT e.f 2.0) (and a.b (JOIN c.d m.01)))"),
    ("sexpr", "(lt a.b 2.50^^http://www.w3.org/2001/XMLSchema#float)", '(lt a.b "2.5"^^xsd:float)'),
    ("sexpr", '(Find :day #(Number 3) :what #(String "tea"))', '(Find :what "tea" :day 3.0)'),
    ("sexpr", "(let (x0 (Now) x1 (f x0)) (g x1 (x0)))", "(let (x7 (Now) x0 (f x7)) (g x0 x7))"),
    ("sexpr", "(let ((now (Now))) (g now))", "(let ((then (Now))) (g then))"),
    ("sexpr", "(lambda (^(List Day) x0) (& (a x0) (b x0)))", "( lambda ( ^ ( List Day ) x1 ) (& (b x1) (a x1)))"),
    ("sexpr", '(say "\\ud83d\\ude00")', '(say "😀")'),
    ("text", "a  b", "a b"),
]
DIFFERENT = [
    ("funql", "f(all)", "f(all())"),
    ("funql", "f('5')", "f(5)"),
    ("funql", "zip(02134)", "zip(2134)"),
    ("funql", "f(0.1)", "f(0.10000000000000000001)"),
    ("funql", r"f('a\n')", r"f('a\\n')"),
    ("funql", "and(a, intersect(b, c))", "and(b, intersect(a, c))"),
    ("nlmaps", "query(keyval('name','a'))", "query(keyval(name,'a'))"),
    ("nlmaps", "query(qtype(count))", "query(qtype(count()))"),
    ("nlmaps", "query(keyval('5','a'))", "query(keyval(5,'a'))"),
    ("prolog", "f(X,'5')", "f(X,5)"),
    ("prolog", "f(X,X)", "f(X,Y)"),
    ("prolog", r"f('a\t')", r"f('a\\t')"),
    ("lambda", "(lambda $0 e (a $0))", "(lambda $0 i (a $0))"),
    ("lambda", "(lambda $0:e (a:<e,t> $0))", "(lambda $0:e (a:<i,t> $0))"),
    ("lambda", "(f a:<e,t>)", "(f (a:<e,t>))"),
    ("lambda", "(f a:<e,t>)", "(f a:<e,i>)"),
    ("lambda", '(f "5":n)', "(f 5:n)"),
    ("lambda", "(lambda $0 ($0 a))", "(lambda $0 (apply $0 a))"),
    ("lambda", "(max cork (size x))", "(max vigo (size x))"),
    ("lambda", "(and (exists $0 (a $0)) (b $0 $1))", "(and (exists $0 (a $1)) (b $0 $1))"),
    ("overnight", "(call SW.f en.a)", "(call Other.f en.a)"),
    ("overnight", "(call f (date 10 0))", "(call f (time 10 0))"),
    ("overnight", "(call f (string en.a))", "(call f en.a)"),
    ("overnight", "(call f (string 1.0))", "(call f (string 1))"),
    ("overnight", "(call f (call g en.a))", "(call f (g en.a))"),
    ("overnight", "(call f (lambda s (var s)) (var s))", "(call f (lambda s (var t)) (var t))"),
    ("top", "[IN:GO [SL:VIA a ] [SL:VIA b ] ]", "[IN:GO [SL:VIA b ] [SL:VIA a ] ]"),
    ("top", "[IN:GO [SL:TO Cork ] ]", "[IN:GO [SL:TO cork ] ]"),
    ("top", "[IN:GO [SL:TO [IN:PLACE Cork ] ] ]", "[IN:GO [SL:TO [IN:PLACE Vigo ] ] ]"),
    ("amr", '(c / city :name (n / name :op1 "La" :op2 "Paz"))', '(c / city :name (n / name :op1 "La Paz"))'),
    ("amr", '(n / name :op1 "La" :op2 "Paz")', '(n / name :op2 "La" :op1 "Paz")'),
    ("amr", '(n / name :op1 "US")', '(n / name :op1 "us")'),
    ("amr", '(b / boat :quant "5")', "(b / boat :quant 5)"),
    ("amr", "(s / sail :ARG0 (b / boy))", "(b / boy :ARG0-of (s / sail))"),
    ("amr", "(a / and :op1 (b / boy) :op2 b)", "(a / and :op1 (b / boy) :op2 (c / boy))"),
    ("amr", "(a / and :op1 (b / boy))", "(a / and :op1 boy)"),
    ("json", '{"name": "null"}', '{"name": null}'),
    ("json", '{"name": "{}"}', '{"name": {}}'),
    ("json", '{"and": [1, 2]}', '{"and": [2, 1]}'),
    ("json", '{"id": 9007199254740993}', '{"id": 9007199254740992}'),
    ("json", '{"note": "{\\"a\\": 1}"}', '{"note": {"a": 1}}'),
    ("json", "[true]", "[1]"),
    ("term", "f(g())", "f(g)"),
    ("term", "f(1, 2)", "f(2, 1)"),
    ("term", "f(a=[1])", "f(a=(1,))"),
    ("term", "f(a=1)", "f(a=True)"),
    ("term", "f(a='None')", "f(a=None)"),
    ("term", "f(a=b'x')", "f(a='x')"),
    ("term", "f(a={1: 2})", "f(a={'1': 2})"),
    ("term", "f(a='{}')", "f(a={})"),
    ("term", "f(0.1)", "f(0.10000000000000000001)"),
    ("term", "[f(), g()]", "[g(), f()]"),
    ("sexpr", "(f (a.b))", "(f a.b)"),
    ("sexpr", "(f 3L)", "(f 3)"),
    ("sexpr", '(f "true")', "(f true)"),
    ("sexpr", "(lt a.b 1999^^xsd:gYear)", "(lt a.b 1999^^xsd:integer)"),
    ("sexpr", "(f ^Long (g))", "(f ^Number (g))"),
    ("sexpr", "(^(Event) Empty)", "(^(Person) Empty)"),
    ("sexpr", '(f #(Path "a"))', '(f #(Name "a"))'),
    ("sexpr", "((f) a)", "(apply (f) a)"),
    ("sexpr", "(go :from :home :to :work)", "(go :from :work :to :home)"),
    ("sexpr", "(go :via 1 :via 2)", "(go :via 2 :via 1)"),
    ("sexpr", "(let (the dogs) out)", "(let (two dogs) out)"),
    ("sexpr", "(do (let (x0 1) x0) x0)", "(do (let (x1 1) x1) x1)"),
]


def agree(mr, one, other):
    formalism = get_formalism(mr)
    assert formalism.reads(one) and formalism.reads(other)
    verdict = same_meaning(formalism, one, other)
    assert verdict == same_meaning(formalism, other, one)
    return verdict


@pytest.mark.parametrize(("mr", "one", "other"), SAME)
def test_spelling_does_not_matter(mr, one, other):
    assert agree(mr, one, other)


@pytest.mark.parametrize(("mr", "one", "other"), DIFFERENT)
def test_what_can_change_an_answer_matters(mr, one, other):
    assert not agree(mr, one, other)


@pytest.mark.parametrize(
    ("mr", "form"),
    [
        ("json", '{"a": {"b": 1, "\\u0062": 1}}'),
        ("json", '{"name": "f", "arguments": "{\\"a\\": 1, \\"a\\": 2}"}'),
        ("json", '[{"f": "{\\"a\\": 1, \\"a\\": 2}"}]'),
        ("term", "f(a=1, a=1)"),
        ("term", "f(from=1, from=2)"),
        ("term", "f(a=1, **{'a': 2})"),
        ("term", "f(a={'k': 1, \"k\": 2})"),
    ],
)
def test_a_repeated_key_is_malformed(mr, form):
    with pytest.raises(FormError, match="is repeated"):
        parse(form, mr)


@pytest.mark.parametrize(
    ("mr", "opening", "closing"),
    [
        ("funql", "f(", ")"),
        ("prolog", "f(", ")"),
        ("term", "f(", ")"),
        ("lambda", "(f ", ")"),
        ("sexpr", "(f ", ")"),
        ("overnight", "(call f ", ")"),
        ("json", "[", "]"),
        ("top", "[SL:A ", " ]"),
    ],
)
def test_the_deepest_form_has_a_meaning(mr, opening, closing):
    one, other = (opening * (MAX_DEPTH - 1) + middle + closing * (MAX_DEPTH - 1) for middle in "12")
    assert agree(mr, one, one) and not agree(mr, one, other)


def test_many_variables_that_look_alike():
    one, other = (Tree("and", tuple(Tree("p", (variable(f"{name}{n}"),)) for n in range(3000))) for name in "xy")
    assert equivalent(one, other, {"and"})


GRAMMAR = """
start: "find"i NAME ("with" conjunction)? ("asc" | "desc")? LIMIT?
conjunction: "not"? test ("and" "not"? test)*
?test: condition | "(" test ")"
condition: NAME ("<" | ">") (STRING_VALUE | number_value | VARIABLE)
number_value: /[0-9.]+/
LIMIT: "first"i | "last"i
NAME: /[a-zA-Z]\\b/
VARIABLE: /\\?[a-z]+/
STRING_VALUE: /"[^"]*"/ | /'[^']*'/
%ignore " "
"""


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("find a with b < 1 and c > ?x first", "FIND a with (c > ?y) and b<1.0 First", True),
        ("find a with b < 'x'", 'find a with b < "x"', True),
        ("find a asc", "find a desc", False),
        ("find a", "find A", False),
        ("find a with b < 1", "find a with b > 1", False),
        ("find a with b < 1", "find a with b < '1'", False),
        ("find a with not b < 1 and c < 1", "find a with not c < 1 and b < 1", False),
        ("find a with b < 1 and not c < 1", "find a with c < 1 and not b < 1", False),
    ],
)
def test_a_grammar_keeps_the_tokens_that_lark_drops(write, one, other, expected):
    assert agree(write("my.lark", GRAMMAR), one, other) == expected


class Pairs(Formalism):
    def read(self, text):
        pairs = (pair.lstrip("!").split("=") for pair in text.split("&"))
        return Tree("and", tuple(Tree(key, (value(item),)) for key, item in pairs))


class NegatedPairs(Pairs):
    def meaning(self, text):
        return super().meaning(text.replace("!", "not "))


def test_a_users_formalism_means_what_it_reads_unless_it_says_more():
    assert agree(Pairs(), "a=1&b=x", "b=x&a=1.0")
    assert not agree(Pairs(), "a=1&b=x", "a=x&b=1")
    assert agree(Pairs(), "!a=1", "a=1") and not agree(NegatedPairs(), "!a=1", "a=1")
