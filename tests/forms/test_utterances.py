"""Which utterances are the same utterance."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_forms.utterances import utterance_key


@pytest.mark.parametrize(
    "different",
    [
        ["cool it to 5", "cool it to -5", "cool it to .5", "cool it to -.5", "cool it to +5", "cool it to 5%"],
        ["5‰", "5%", "5", "#5", "@5", "5*", "5'", '5"', "5°"],
        ["pay $5", "pay -$5"],
        ["调到5度", "调到-5度", "调到.5度"],
        ["15", "1 5", "1.5", "1,5", "1/5", "1-5", "1 -5", "1 .5", "1:5"],
        ["1 1/2 cups", "11/2 cups", "112 cups"],
        ["1½ cups", "11/2 cups"],
        ["5²", "52", "5₂", "5⁻²", "5-2"],
        ["1e-5", "1e5"],
        ["learn c", "learn c#", "learn c++"],
        ["play r&b", "play rb", "play r/b"],
        ["beds != 4", "beds = 4"],
        ["(2 + 3) * 4", "2 + 3 * 4", "2 + (3 * 4)"],
        ["who got an a-", "who got an a", "who got an a+"],
        ["mail jo.ann@hut.org", "mail joann@hut.org", "mail jo_ann@hut.org"],
        ["what 's a 5' pole", "what 's a 5 pole"],
        ['a "tall" 5" pole', 'a "tall" 5 pole'],
    ],
    ids=lambda texts: texts[1],
)
def test_marks_that_change_the_meaning_count(different):
    assert len(set(map(utterance_key, different))) == len(different)


@pytest.mark.parametrize(
    "same",
    [
        ["What's open at 5pm?", "what 's open at 5 pm ?", "WHAT’S OPEN AT 5 P.M."],
        ["dim to 5%", "dim to 5 %", "dim to ５％."],
        ["cool it to -5", "cool it to −5", "cool it to –5!", "cool it to - 5"],
        ["covid-19 on non-stop flights", "covid 19 on nonstop flights", "covid - 19 on non - stop flights/"],
        ["play route 66", 'play "route 66"', "play 'Route 66'", "play “route 66”", "play `` route 66 ''"],
        ['the top 5 " old huts "', "the top 5 old huts"],
        ["hits of the 90's", "hits of the 90s", "hits of the '90s", "hits of the 90 's"],
        ["he is 5'10\"", "he is 5′10″", "he is 5’ 10”", "he is 5 ' 10 ''"],
        ["on May 5, 2020", "on may 5 2020", "on may 5 , 2020 ."],
        ["1½ cups", "1 1/2 cups", "1 ½ cups", "1 1 / 2 cups"],
        ["5²", "5^2"],
        ["at 8:15 for 3-4", "at 8 : 15 for 3 - 4"],
        ["hut no.5", "hut no. 5", "hut no...5", "hut (no 5)"],
    ],
    ids=lambda texts: texts[0],
)
def test_the_way_it_is_written_does_not(same):
    assert len(set(map(utterance_key, same))) == 1


def test_the_keys_by_which_splits_are_drawn_stay():
    said = 'Book "St. Anne\'s" well-known hut_2, at 8:15 for $9.50!'
    assert utterance_key(said) == "bookstanneswellknownhut2at8:15for$9.50"


@given(st.text() | st.text("15 -.'\"%a(e²½"))
def test_spaces_and_a_final_mark_never_count(text):
    assert utterance_key(f"  {text} ?") == utterance_key(text)
