import re
from pathlib import Path

import lark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metric_iss import iss
from mr_forms import FormError, MrkitError, Tree, get_formalism
from mr_forms.registry import stored_formalism
from mr_forms.scoring import score

GRAMMAR = """
start: "find" NAME VARIABLE? ("with" condition ("and" condition)*)?
condition: NAME "=" (STRING_VALUE | NUMBER_VALUE | VARIABLE)
NAME: /[a-z]+/
VARIABLE: /\\?[a-z]+/
STRING_VALUE: /"[^"]*"/
NUMBER_VALUE: /-?[0-9]+/
%ignore " "
"""


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_marks_decide_values_variables_and_conditions(write, encoding, line_end):
    grammar = get_formalism(write("my.lark", GRAMMAR.replace("\n", line_end).encode(encoding)))
    template = grammar.template(grammar.parse('find boat ?b with name = "a and b" and twin = ?b'))
    assert str(template) == "start(boat, $0, condition(name, <string>), condition(twin, $0))"
    assert set(grammar.conditions(template)) == {"condition(name, <string>)", "condition(twin, _)"}


@pytest.mark.parametrize(
    ("grammar", "message"),
    [('start: "a"', "marks no condition"), *((text, "no rule named 'start'") for text in ['top: top "a" | "b"', ""])],
)
def test_a_grammar_that_lacks_a_name(write, grammar, message):
    with pytest.raises(MrkitError, match=message):
        get_formalism(write("my.lark", grammar))


@pytest.mark.parametrize(
    ("rules", "place", "words"),
    [
        ("condition: (NAME", "my.lark, line 3", "unexpected end of line"),
        ("condition: “a”", "my.lark, line 3", "straight double quotes"),
        ("condition: missing", "my.lark, line 3", "'missing' used but not defined"),
        ("condition: NAME\nNAME: /[a/", "my.lark, line 4", "unterminated character set"),
        ("condition: NAME\nNAME: /a*/", "my.lark, line 4", "can match no characters"),
        ('condition: "a"\n%ignore / */', "my.lark, line 4", "can match no characters"),
        ('condition: "a"\ncondition: "b"', "my.lark, line 4", "more than once"),
        ('condition: "a"\n%ignore WS', "my.lark, line 4", "import it"),
        ("condition: NAME\n%import comon.NAME", "my.lark, line 4", "lark has no comon.lark"),
        ("condition: WORD\n%import .words.WORD", "words.lark, line 2", "unexpected"),
        ('condition: "a"\n// é'.encode("latin-1"), "my.lark, line 4", "Save the grammar as UTF-8"),
    ],
)
def test_a_grammar_that_does_not_compile_gets_one_message_with_its_place(mrkit, write, rules, place, words):
    write("words.lark", 'WORD: /a/\nOTHER "x"')
    write("my.lark", b"// missing: NAME\nstart: condition+\n" + (rules if isinstance(rules, bytes) else rules.encode()))
    message = mrkit.refusal("iss", write("forms.txt", "a"), "--mr", "my.lark")
    assert message.startswith(f"Error: {place}: ") and words in message


SHAPES = r"""
?start: sum | _keyword sum -> told
?sum: product | sum "+" product -> add
?product: atom (TIMES atom)*
?atom: NAME | "(" sum ")" | _wrapped | list{atom} | sign atom | "@" empty
!sign: "-" | "~" _DOT?
_wrapped: "<" atom atom? ">"
_keyword: "say" | "ask" NAME ":"
list{item}: "[" (item ("," item)*)? "]" | "?" -> no_condition
empty:
TIMES: "*"
_DOT: "."
NAME: /[x-z]/
%ignore " "
"""


def test_a_tree_has_the_shape_that_lark_gives_it(write):
    grammar, parser = get_formalism(write("my.lark", SHAPES)), lark.Lark(SHAPES, maybe_placeholders=False)

    def convert(node):
        return Tree(str(node)) if isinstance(node, str) else Tree(str(node.data), tuple(map(convert, node.children)))

    patterns = st.sampled_from(["({} + {})", "({} * {})", "<{} {}>", "<{}>", "[{}, {}]", "-{}", "~.{}", "({})"])
    terms = st.recursive(
        st.sampled_from(["x", "y", "[]", "?", "@"]), lambda own: st.builds(str.format, patterns, own, own), max_leaves=6
    )

    @given(st.sampled_from(["", "say ", "ask z: "]), terms)
    def check(keyword, term):
        assert grammar.parse(keyword + term) == convert(parser.parse(keyword + term))

    check()


def test_a_mark_holds_on_an_inlined_rule_and_a_keyword_is_no_mark(write):
    rules = 'start: "variable" condition+\n?condition: pair\npair: variable "=" value\n?variable: /[a-z]/\n'
    grammar = get_formalism(write("my.lark", rules + '?value: /[0-9]+/ | list\nlist: "[" value "]"\n%ignore " "'))
    template = grammar.template(grammar.parse("variable a=1 b=[2]"))
    assert list(grammar.conditions(template)) == ["condition(pair(_, <number>))", "condition(pair(_, list(<number>)))"]


def test_missing_grammar():
    with pytest.raises(MrkitError, match="Cannot read the grammar"):
        get_formalism("nowhere.lark")


def test_no_text_raises_another_error(write):
    grammar = get_formalism(write("my.lark", GRAMMAR))

    @given(st.lists(st.sampled_from(["find", "a", "with", "and", "=", '"', "?x", "1", "\n", "é"])).map(" ".join))
    def check(text):
        try:
            assert grammar.parse("find " + text).label == "start"
        except FormError as error:
            assert "not valid my.lark" in str(error)

    check()


def test_signatures_tell_two_grammars_of_one_name_apart(write):
    texts = {"a": GRAMMAR, "b": GRAMMAR.replace("\n", "\r\n"), "c": GRAMMAR.replace('"="', '("=" | "<")')}
    paths, forms = [write(f"{folder}/my.lark", text) for folder, text in texts.items()], ["find a", "find a with b = 1"]
    for signature in (lambda mr: iss(forms, mr).signature, lambda mr: score(forms, forms, mr).summary["signature"]):
        one, same, other = map(signature, paths)
        assert one == same != other and re.search(r"\|mr:my.lark\|grammar:[0-9a-f]{8}\|", one)


def test_the_digest_covers_imported_files_and_survives_storing(write):
    main = 'start: condition+\ncondition: WORD\n%import .words.WORD\n%ignore " "'
    for folder, pattern in {"a": "[a-z]+", "b": "[a-y]+"}.items():
        write(f"{folder}/words.lark", f"WORD: /{pattern}/")
    one, other = (get_formalism(write(f"{folder}/my.lark", main)) for folder in "ab")
    assert stored_formalism(one.name, dict(reversed(one.files.items()))).signature == one.signature != other.signature


def test_a_malformed_form_is_told_the_tokens_as_the_grammar_writes_them(write):
    grammar = get_formalism(write("my.lark", 'start: condition\ncondition: "f" ("(" | NAME)\nNAME: /[a-z]/'))
    with pytest.raises(FormError, match=re.escape('expected "(", NAME')):
        grammar.parse("f!")


def test_a_grammar_may_be_in_the_home_folder(write, monkeypatch):
    monkeypatch.setenv("HOME", str(Path(write("mine.lark", "start: condition\ncondition: /[a-z]/")).resolve().parent))
    assert get_formalism("~/mine.lark").reads("a")
