"""Pointers are character spans, so a value can be copied in any script."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_forms import get_formalism
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.lexicon_rows import lexicon_of
from pointer_parser.runtime.migrations import stored_segmenter
from pointer_parser.runtime.text.segmenter import SEGMENTER
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.symbols import learn_task

SAID = [("부산에서 출발해요", "부산"), ("ไปเชียงใหม่พรุ่งนี้", "เชียงใหม่"), ("إلى مَكَّة غدًا", "مَكَّة"), ("जयपुर। चलो", "जयपुर")]


@pytest.mark.parametrize(("utterance", "city"), SAID)
def test_a_value_is_copied_from_inside_a_phrase(utterance, city):
    words, form = Words(utterance), f'go(city="{city}")'
    task, *_ = learn_task("t", get_formalism("term"), [(Words("to Cork"), 'go(city="Cork")')])
    actions = Vocabulary(task).to_actions(form, words)
    assert words.spell([action for action in actions if isinstance(action, int)]) == city
    assert Vocabulary(task).to_form(actions, words) == form


def test_a_vowel_sign_stays_with_its_letter():
    assert Words("นี้").words == ["นี้"] and Words("مَكَّة").words == ["مَكَّة"]


@pytest.mark.parametrize("segmenter", [SEGMENTER, stored_segmenter({}), stored_segmenter({"parts_units": True})])
def test_a_lexicon_finds_its_phrases_under_any_segmenter(segmenter):
    for utterance, city in [SAID[1], SAID[2], ("서울 부산", "부산"), ("gate 7b", "7b")]:
        words = Words(utterance, segmenter=segmenter)
        assert [words.spell(run) for run in lexicon_of([("city", city)]).spans(words)] == [city]


@given(st.text())
def test_the_spans_cover_all_but_spaces_and_control_characters(text):
    assert "".join(Words(text).words) == "".join(char for char in text if char > " " and not char.isspace())
