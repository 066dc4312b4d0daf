import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pointer_parser.runtime.text.patterns import pattern_matches

LEAVES = [
    "a",
    "b",
    "A",
    " ",
    ".",
    "[ab]",
    "[^a]",
    r"\d",
    r"\w",
    r"\W",
    "é",
    "\n",
    "^",
    "$",
    r"\b",
    r"\B",
    r"\A",
    r"\Z",
    "",
]
LOOKBEHINDS = ["(?<=a)", "(?<!b)", "(?<=a.|bb)", r"(?<!^a)", "(?!)"]
COUNTS = ["*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{2,}", "{1,3}?"]
WRAPPERS = ["(?={})", "(?!{})", "(?i:{})", "(?-i:{})", "(?s:{})", "(?m:{})", "({})"]
TEXTS = st.text("aabbA 1é\n", max_size=7)


def patterns(wrappers):
    def grown(parts):
        return st.one_of(
            st.lists(parts, min_size=2, max_size=3).map("".join),
            st.builds("(?:{}|{})".format, parts, parts),
            st.builds("(?:{}){}".format, parts, st.sampled_from(COUNTS)),
            st.builds(str.format, st.sampled_from(wrappers), parts),
        )

    return st.recursive(st.sampled_from(LEAVES + LOOKBEHINDS), grown, max_leaves=8)


def assert_agrees_with_re(pattern, texts):
    for form in (pattern, f"^(?:{pattern})$", f"(?ia){pattern}"):
        for text in texts:
            assert pattern_matches(form, text) == (re.search(form, text) is not None), (form, text)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(patterns(WRAPPERS), st.lists(TEXTS, min_size=4, max_size=4))
def test_it_agrees_with_re(pattern, texts):
    assert_agrees_with_re(pattern, texts)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(patterns([*WRAPPERS[:-1], "(?>{})"]), patterns(WRAPPERS[:-1]), st.lists(TEXTS, min_size=4, max_size=4))
def test_it_agrees_with_re_on_references_and_atomic_groups(first, second, texts):
    assume(first)
    assert_agrees_with_re(rf"({first}){second}\1", texts)
    assert_agrees_with_re(rf"({first})?(?(1){second}|b)a*+", texts)


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"^([A-Za-z]+ ?)+$", "Wolfeschlegelstein " * 1000, "Wolfeschlegelstein " * 1000 + "!"),
        (r"^(a|aa)+$", "a" * 5000, "a" * 5000 + "b"),
        (r"^(.*,){30}z", "x," * 200 + "z", "x," * 200),
        (r"^(?=(a+)+b)", "a" * 300 + "b", "a" * 300),
        (r"^((a?){1000000}){4000000000}$", "a" * 300, "a" * 300 + "b"),
        (r"^((a{1,9}){1,9}){1,9}$", "a" * 729, "a" * 730),
        ("^" + "(" * 30 + "a" + ")*" * 30 + "$", "a" * 300, "a" * 300 + "b"),
        (r"^(a+)+\1b$", "a" * 20 + "b", "a" * 300),
        (r"^(['\"]).*\1$", "'" + "x" * 20_000 + "'", "'" + "x" * 20_000 + '"'),
    ],
    ids=lambda value: value[:20],
)
def test_patterns_that_hang_re_are_answered(pattern, matching, other):
    assert pattern_matches(pattern, matching)
    assert not pattern_matches(pattern, other)


@pytest.mark.parametrize("pattern", ["(", "(?<=a+)b"])
def test_what_re_refuses_is_refused(pattern):
    with pytest.raises(re.error):
        pattern_matches(pattern, "a")
