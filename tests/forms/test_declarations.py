"""Files of predicates."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_forms import MrkitError
from mr_forms.scoring import score
from support.huts import PREDICATES, write_huts

HUT = '[types]\nhut = {}\n[predicates]\n"hut(hut)" = "SELECT id FROM hut"\n'


def summary(predicates):
    return score(["answer(hut(all))"], ["answer(hut(all))"], "funql", **write_huts(predicates)).summary


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "huts.toml declares no predicates"),
        (HUT + "big(hut) = 'SELECT 1'", "(at line 5, column 4)"),
        (HUT + "[predicate]", "Unknown key 'predicate'. Did you mean 'predicates'?"),
        ("types = 3", "types must be a table"),
        (HUT + "[funql]\nfirst_argument = true", '[funql] "first_argument": it must be 1 or 0'),
        (HUT + "[funql]\nmost = 'in'", 'it must be "outer" or "inner"'),
        (HUT + "[funql]\nmots = 'inner'", "Did you mean 'most'?"),
        ("[types]\nhut = 'x'", '[types] "hut": a type is a table'),
        ('[types]\n"a\'b" = {}', "only letters, digits and underscores"),
        ("[types]\nhut = { mark = ['h'] }", "Did you mean 'marks'?"),
        ("[types]\nhut = { marks = 'h' }", "marks must be a list"),
        ("[types]\nhut = { marks = ['h'] }\nhill = { marks = ['_h'] }", "\"hill\": the mark 'h' is that of hut"),
        (HUT.replace("{}", "{ names = 'SELECT id FROM hut' }"), '"hut", names: the query does not run'),
        (HUT + "big = 'SELECT 1'", '[predicates] "big": write a name and its arguments'),
        (HUT + "'big(hut)' = 3", '"big(hut)": it must be text'),
        (HUT + "'big()' = 'SELECT 1'", "needs an argument with a type"),
        (HUT + "'big(hutt)' = 'SELECT 1'", "Unknown type 'hutt'. Did you mean 'hut'?"),
        (HUT + "'_hut( hut )' = 'SELECT 1'", "declared twice"),
        (HUT + "'count(hut)' = 'SELECT 1'", "'count' is part of the logic"),
        (HUT + "'big(hut, :n)' = 'SELECT 1'", "does not use its parameter :n"),
        (HUT + "'big(hut, :n, :n)' = 'SELECT :n'", "two parameters have the same name"),
        (HUT + "'big(hut)' = 'SELECT ?1'", "uses ?1, which is not among its arguments"),
        (HUT + "'big(hut)' = 'SELECT id, beds FROM hut'", "it must select 1 column, not 2"),
        (HUT + "'big(hut) per room' = 'SELECT id FROM hut'", "it must select 2 columns, not 1"),
        (
            HUT + "'big(hut)' = 'SELECT idd FROM hut'",
            '"big(hut)": the query does not run on huts.sqlite: no such column',
        ),
        (HUT + "'big(hut)' = 'DELETE FROM hut RETURNING id'", '"big(hut)": the query does not run'),
        (HUT + "'big(hut)' = 'SELECT 1; DROP TABLE hut'", '"big(hut)": the query does not run'),
        (HUT + "[views]\na = 'SELECT 1'\nb = 'SELECT * FROM tent'", '[views] "b": the query does not run'),
        (HUT + "[views]\nhut = 'SELECT * FROM hut'", '[views] "hut": the query does not run'),
        (HUT + "[operators]\nlargest = 'size'", "write max, min or sum"),
        (HUT + "[operators]\nlargest = 'max hut'", "Unknown predicate of two arguments 'hut'"),
        (HUT + "[aliases]\ncabin = 'hutt'", "[aliases] \"cabin\": Unknown predicate 'hutt'. Did you mean 'hut'?"),
        (HUT + "[aliases]\n_hut = 'most'", "declared already"),
        (HUT.replace(" = {}", " =\xa0{}"), "(at line 2, column 6). It has an unusual space, U+00A0"),
        (HUT.replace("SELECT id", "SELECT\xa0id"), "It has an unusual space, U+00A0"),
        (HUT.encode() + b"# caf\xe9", "line 5: the text is not UTF-8"),
        ("a = " + "[" * 5000, "huts.toml is not"),
        pytest.param("#" * 1_000_001, "past the limit of 1 MB", id="large"),
    ],
)
def test_a_fault_is_refused_with_its_place(text, message):
    with pytest.raises(MrkitError, match=r"^huts\.toml") as error:
        summary(text)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "saved",
    [
        PREDICATES.encode("utf-8-sig"),
        PREDICATES.encode("utf-16"),
        PREDICATES.replace("\n", "\r\n"),
        PREDICATES.replace("\n", "  # a note\r"),
    ],
    ids=["marked", "utf-16", "crlf", "cr and comments"],
)
def test_however_it_is_saved_it_declares_the_same(saved):
    assert summary(saved) == summary(PREDICATES)


@given(st.integers(0, len(PREDICATES)), st.integers(0, 12), st.sampled_from(["", *"'\"(),:=[]{}.\n\0", "per", "1"]))
def test_a_damaged_file_works_or_is_refused(start, length, inserted):
    try:
        assert summary(PREDICATES[:start] + inserted + PREDICATES[start + length :])["rows"] == 1
    except MrkitError as error:
        assert str(error).startswith("huts.toml")
