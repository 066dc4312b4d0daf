"""Forms to actions and back."""

from dataclasses import replace

import penman
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_corpora.catalog import CORPORA
from mr_corpora.source import parse_source
from mr_forms import get_formalism
from mr_forms.scoring import score
from pointer_parser.runtime.actions.amr import linearise, restore
from pointer_parser.runtime.actions.vocabulary import UNKNOWN, Vocabulary
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.symbols import learn_task
from support.forms import EVERY_FORM
from support.walks import random_forms


def learned(mr, rows):
    return learn_task("task", get_formalism(mr), [(Words(utterance), form) for utterance, form in rows])[0]


def through_ids(vocabulary, utterance, form):
    words = Words(utterance)
    return vocabulary.to_form(vocabulary.from_ids(vocabulary.to_ids(vocabulary.to_actions(form, words))), words)


@pytest.mark.parametrize(("mr", "form"), [row for row in EVERY_FORM if row[0] != "amr"] + [("text", "a (b  'c")])
@given(st.data())
def test_the_round_trip_is_lossless_whatever_the_utterance(mr, form, data):
    pieces = st.sampled_from([*Words(form).words, *Words(form.upper()).words, " ", " ", " "])
    utterance = data.draw(st.lists(pieces).map("".join) | st.just(form))
    vocabulary = Vocabulary(learned(mr, [(utterance, form)]))
    assert vocabulary.notation.same(through_ids(vocabulary, utterance, form), form)


@pytest.mark.parametrize(
    ("mr", "frame", "seen", "said", "written"),
    [
        ("funql", "answer(cityid('{}'))", "cork", "Xyzzy Falls", "xyzzy falls"),
        ("sql", "SELECT a FROM t WHERE b = '{}'", "CORK", "new york", "NEW YORK"),
        ("sql", "SELECT a FROM t WHERE b = '{}'", "Cork", "O'Hare (east), 2", "O''Hare (east), 2"),
        ("lambda", "(to $0 {}:_ci)", "cork", "New York", "new_york"),
        ("json", '{{"city": "{}"}}', "Cork", "São Tomé", "São Tomé"),
        ("json", '{{"city": "{}"}}', "Cork", 'the "Ship" inn', 'the \\"Ship\\" inn'),
        ("term", 'find(city="{}")', "Cork", "北京市", "北京市"),
        ("nlmaps", "query(keyval('name','{}'))", "Cork", "L'Arche St.-Denis", "L'Arche St.-Denis"),
        ("sparql", "ASK {{ ?x in <http://example.org/{}> }}", "Cork", "New York", "New_York"),
        ("top", "[IN:GO [SL:TO {} ] ]", "Cork", "guns n' roses", "guns n' roses"),
    ],
)
def test_an_unseen_value_is_copied(mr, frame, seen, said, written):
    vocabulary = Vocabulary(learned(mr, [("go to Cork now", frame.format(seen))]))
    utterance = f"我要去{said}看看" if said == "北京市" else f"go to {said} now"
    assert through_ids(vocabulary, utterance, frame.format(written)) == frame.format(written)
    words = Words(utterance)
    pointers = [action for action in vocabulary.to_actions(frame.format(written), words) if isinstance(action, int)]
    assert said in words.spell(pointers)


def test_a_copy_comes_from_the_utterance():
    """Else the round trips above would prove nothing."""
    utterance, form = "go to cork", "answer(cityid('cork'))"
    vocabulary = Vocabulary(learned("funql", [(utterance, form)]))
    actions = vocabulary.to_actions(form, Words(utterance))
    assert vocabulary.to_form(actions, Words("go to oban")) == "answer(cityid('oban'))"


def test_an_unseen_symbol_cannot_be_produced():
    vocabulary = Vocabulary(learned("funql", [("boats", "answer(boat(all))")]))
    assert UNKNOWN in vocabulary.to_ids(vocabulary.to_actions("answer(port(all))", Words("ports")))


@pytest.mark.parametrize(("mr", "form"), EVERY_FORM)
def test_every_allowed_sequence_is_balanced(mr, form):
    task = learned(mr, [(form, form), ("nothing to copy", form)])
    # NLMaps has no way to escape a quote mark, and finds a string's end by what follows it.
    words = Words("""" ) ( ] [ { } \\ -- /* # ` a\\" b , ; 1.5 é""" + " o'hare" * (mr != "nlmaps"))
    for found, has_ended in random_forms(replace(task, arguments=None, copying=None), [words] * 300, 30):
        assert task.notation.is_balanced(found) or (mr == "nlmaps" and not has_ended), found


def test_a_graph_gets_its_variables_and_re_entrancies_back():
    graph = '(w / want-01 :ARG0 p :ARG1 (g / go-02 :ARG0 (p / person :wiki "Q1") :polarity - :quant "1/2"))'
    notation = get_formalism("amr").notation
    line = linearise(graph, notation)
    assert line == '(want-01 :ARG0 person :ARG1 (go-02 :ARG0 (person) :polarity - :quant "1/2"))'
    assert restore(line, notation) == graph.replace(' :wiki "Q1"', "")


@given(
    st.lists(st.sampled_from([*'(())/:~#" \\\n-', " :ARG0 ", " :mod", "i", "go-02", "b", '"a b"', "1", "é"]))
    | st.text()
)
def test_any_text_restores_to_a_graph(pieces):
    graph = restore("".join(pieces), get_formalism("amr").notation)
    assert penman.decode(graph).top and get_formalism("amr").reads(graph)


@pytest.mark.corpora
@pytest.mark.parametrize(
    "name",
    [
        f"{n}/{c}"
        for n, corpus in CORPORA.items()
        if n != "amr"
        for c in ([corpus.default] if corpus.default else corpus.configs)
    ],
)
def test_every_real_row_survives_the_round_trip(name):
    source = parse_source(name)
    rows = [row for split in source.splits for row in source.rows(split)]
    examples = [(Words(row.utterance), row.target) for row in rows]
    task, sequences, _ = learn_task(name, source.formalism, examples)
    vocabulary = Vocabulary(task)
    for (words, form), actions in zip(examples, sequences, strict=True):
        assert vocabulary.notation.same(
            vocabulary.to_form(vocabulary.from_ids(vocabulary.to_ids(actions)), words), form
        )


@pytest.mark.corpora
def test_real_graphs_survive_the_round_trip():
    rows = [row for split in ("dev", "test") for row in parse_source("amr").rows(split)]
    vocabulary = Vocabulary(learned("amr", [row[:2] for row in rows]))
    restored = [through_ids(vocabulary, *row[:2]) for row in rows]
    assert score(restored, [row.target for row in rows], "amr").summary["smatch"] >= 97
