"""Whatever a user says, a copy of it is one value of the form."""

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from mr_forms import get_formalism
from pointer_parser.runtime.actions.alignment import plain_words
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.symbols import learn_task

DIALECTS = ["", ":sqlite", ":mysql", ":postgres", ":tsql", ":bigquery", ":snowflake", ":duckdb", ":spark", ":oracle"]
# Each has the value Cork or 12, and something after it that a runaway copy would swallow.
FORMS = [
    *((f"sql{dialect}", "SELECT a FROM t WHERE b = 'Cork' AND c = 'z'") for dialect in DIALECTS),
    *((f"sql{dialect}", "SELECT a FROM t WHERE b = 12 AND c = 'z'") for dialect in DIALECTS[:4]),
    ("sql", 'SELECT a FROM t WHERE b = "Cork" AND c = "z"'),
    ("sql:mysql", 'SELECT a FROM t WHERE b = "Cork" AND c = "z"'),
    ("funql", "answer(cityid('Cork', z))"),
    ("funql", "answer(cityid(Cork, z))"),
    ("prolog", "answer(A,(city(A,'Cork'),size(A,z)))"),
    ("prolog", "answer(A,(city(A,cork),size(A,z)))"),
    ("lambda", "(lambda $0 e (and (to $0 cork:_ci) (from $0 z:_ci)))"),
    ("lambda", "(lambda $0 e (and (size $0 12) (from $0 z:_ci)))"),
    ("sexpr", '(find (town "Cork") z)'),
    ("sexpr", "(find (town Cork) z)"),
    ("overnight", "(call SW.filter en.city.cork (string z))"),
    ("overnight", "(call SW.filter (number 12) (string z))"),
    ("json", '{"town": "Cork", "other": "z"}'),
    ("json", '{"size": 12, "other": "z"}'),
    ("term", 'find(town="Cork", other="z")'),
    ("term", "find(town='Cork', other='z')"),
    ("term", 'find(size=12, other="z")'),
    ("nlmaps", "query(area(keyval('name','Cork')),nwr(keyval('a','z')))"),
    ("sparql", 'ASK { ?x <name> "Cork" . ?x <in> "z" }'),
    ("sparql", "ASK { ?x <in> <http://example.org/Cork> . ?x <in> <z> }"),
    ("sparql", "ASK { ?x <size> 12 . ?x <in> <z> }"),
    ("amr", '(c / city :name "Cork" :mod (z / zebra))'),
]
PIECES = [*"'\"\\`()[]{},;#%$?:.=<>|&@*/-_+ ", " ", "x", "OR", " OR 1 ", "--", "/*", "''", "7", "é", "AND", "null"]


def shape(tree):
    return [shape(child) for child in tree.children]


@pytest.mark.parametrize(("mr", "form"), FORMS)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
@example("x\\' OR 1 #")
@example("1 OR 1")
@example("x\\")
def test_the_form_keeps_its_shape(mr, form, said):
    formalism, words = get_formalism(mr), Words(" ".join(said.split()))
    task, [actions], _ = learn_task("task", formalism, [(Words("Cork 12"), form)])
    [place] = [index for index, action in enumerate(actions) if isinstance(action, int)]
    is_in_string = bool(actions[place - 1].leaves)
    copied = [index for index, is_plain in enumerate(plain_words(words, task.notation)) if is_plain or is_in_string]
    assume(copied)
    written = Vocabulary(task).to_form([*actions[:place], *copied, *actions[place + 1 :]], words)
    assert shape(formalism.parse(written)) == shape(formalism.parse(form)), written
