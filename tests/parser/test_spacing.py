"""Forms that part the words which touch in their utterances, as a tokenised corpus does."""

from hypothesis import given
from hypothesis import strategies as st

from mr_forms import get_formalism
from pointer_parser.runtime.actions.vocabulary import Vocabulary
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.text.words import Words
from pointer_parser.training.symbols import learn_task

TOKENISED = [
    ("wake me at 5pm.", "[IN:ALARM wake me [SL:TIME at 5 pm ] . ]"),
    ("ring at 7am, please", "[IN:ALARM ring [SL:TIME at 7 am ] , please ]"),
    ("is Ann's alarm on?", "[IN:ALARM is Ann 's alarm on ? ]"),
    ("don't ring today", "[IN:ALARM don't ring [SL:TIME today ] ]"),
    ("yes, ring, ring, ring.", "[IN:ALARM yes , ring , ring , ring . ]"),
    ("a wake-up call", "[IN:ALARM a wake-up call ]"),
]
AS_TYPED = [(text, f"[IN:ALARM {text} ]") for text, _ in TOKENISED]


def vocabulary_of(rows):
    return Vocabulary(learn_task("t", get_formalism("top"), [(Words(text), form) for text, form in rows])[0])


def copied_whole(vocabulary, text):
    """The form that a decoder gives which only points at every word."""
    opening = vocabulary.to_actions("[IN:ALARM a ]", Words("a"))[0]
    return vocabulary.to_form([opening, *range(len(Words(text)))], Words(text))


def test_the_habit_of_the_rows_needs_no_action():
    vocabulary = vocabulary_of(TOKENISED)
    assert copied_whole(vocabulary, "is Bob's on at 9pm?") == "[IN:ALARM is Bob 's on at 9 pm ? ]"
    assert copied_whole(vocabulary, "isn't it half-way") == "[IN:ALARM isn't it half-way ]"
    assert Symbol(" ", "", "") not in vocabulary.task.symbols


def test_a_mark_that_no_row_showed_goes_with_most_unless_it_is_an_apostrophe():
    assert copied_whole(vocabulary_of(TOKENISED), "I’m up!") == "[IN:ALARM I’m up ! ]"


def test_rows_that_keep_their_spacing_give_no_habit():
    vocabulary = vocabulary_of(AS_TYPED)
    assert vocabulary.task.spacing == {}
    assert copied_whole(vocabulary, "on at 9pm?") == "[IN:ALARM on at 9pm? ]"


@given(
    st.lists(st.tuples(st.sampled_from(["at", "5", "pm", "s", "'", ".", "?", "-"]), st.booleans()), min_size=1),
    st.randoms(),
)
def test_any_spacing_comes_back_whether_usual_or_not(pieces, rng):
    words = Words("".join(" " * is_apart + piece for piece, is_apart in pieces).strip())
    gaps = ["", *(words.gap(at, at + 1) or rng.choice(["", " "]) for at in range(len(words) - 1))]
    form = f"[IN:ALARM {''.join(gap + word for gap, word in zip(gaps, words.words, strict=True))} ]"
    vocabulary = vocabulary_of(TOKENISED)
    assert vocabulary.to_form(vocabulary.to_actions(form, words), words) == form
