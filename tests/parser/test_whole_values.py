"""Numbers in words, and copies that cut no name."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_forms import get_formalism
from pointer_parser.constraints import Constraints
from pointer_parser.copy_rules import Sources
from pointer_parser.copying import Words
from pointer_parser.numbers_in_words import as_digits
from pointer_parser.training.symbols import learn_task
from pointer_parser.vocabulary import Vocabulary

SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
SMALL = [*SMALL.split(), "seventeen", "eighteen", "nineteen"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def in_words(number, hyphen, joiner):
    for size, scale in [(10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred")]:
        if number >= size:
            rest = number % size
            after = f"{joiner if rest < 100 else ' '}{in_words(rest, hyphen, joiner)}" if rest else ""
            return f"{in_words(number // size, hyphen, joiner)} {scale}{after}"
    return SMALL[number] if number < 20 else TENS[number // 10] + (hyphen + SMALL[number % 10]) * bool(number % 10)


@given(st.integers(0, 10**12 - 1), st.sampled_from(" -‑"), st.sampled_from([" ", " and "]), st.booleans())
def test_any_number_in_words_gives_its_digits(number, hyphen, joiner, is_title):
    said = in_words(number, hyphen, joiner)
    assert as_digits(said.title() if is_title else said) == str(number)
    assert Words(f"move {said} of them").numbers.popitem()[1] == str(number)


@given(st.lists(st.sampled_from([*SMALL[:3], "twenty", "hundred", "thousand", "a", "and", "point", "minus", "-", ""])))
def test_any_run_of_number_words_is_a_number_or_none(words):
    digits = as_digits(" ".join(words))
    assert digits is None or re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", digits)


@pytest.mark.parametrize("said", ["", "a", "and", "minus", "two two", "point", "one hundred and", "oneth", "month"])
def test_what_is_no_number(said):
    assert as_digits(said) is None


def learned(rows):
    return learn_task("t", get_formalism("term"), [(Words(text), form) for text, form in rows])[0]


def copies_allowed(task, text, form):
    """Every form that the constraints allow with another copy in the place of this form's only one."""
    words, vocabulary, constraints = Words(text), Vocabulary(task), Constraints(task)
    actions = vocabulary.to_actions(form, words)
    places = [index for index, action in enumerate(actions) if isinstance(action, int)]
    forms, sources = set(), Sources(words, task)
    for run in (range(start, stop) for stop in range(len(words) + 1) for start in range(stop)):
        changed = [*actions[: places[0]], *run, *actions[places[-1] + 1 :]]
        progress = constraints.start
        for action in vocabulary.to_ids(changed):
            if not constraints.allowed(progress, sources)[action]:
                break
            progress = constraints.advance(progress, action, sources)
        else:
            forms.add(vocabulary.to_form(changed, words))
    return forms


def test_a_number_that_no_row_had_is_written_in_digits():
    task = learned([(f"a table for {SMALL[n]}", f"book(people={n})") for n in range(2, 9)])
    assert copies_allowed(task, "a table for twelve", "book(people=12)") == {"book(people=12)"}


def test_a_number_stays_in_words_where_the_rows_keep_it_so():
    task = learned([(f"play {SMALL[n]}", f'play(song="{SMALL[n]}")') for n in range(2, 9)])
    assert 'play(song="twelve")' in copies_allowed(task, "play twelve", 'play(song="twelve")')


def test_a_name_is_copied_whole_unless_the_rows_cut_names():
    rows = [(f"call {name}", f'call(who="{name}")') for name in ("Ann Lee", "Bo", "Cy Twombly")]
    asked = "Søren O'Malley-Ng", 'call(who="Søren O\'Malley-Ng")'
    whole = {f'call(who="{name}")' for name in ("Søren", "O'Malley-Ng", "Søren O'Malley-Ng")}
    assert copies_allowed(learned(rows), *asked) == whole
    assert 'call(who="Ng")' in copies_allowed(learned([*rows, ("call Jo-Ann", 'call(who="Jo")')]), *asked)
