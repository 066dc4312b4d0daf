"""A notation: tokens, strings and their escapes, as plain data."""

import json
import pickle

import pytest

from mr_forms import Formalism, Tree, formalism_names, get_formalism
from mr_forms.notation import Notation
from mr_forms.scoring import score


@pytest.mark.parametrize("mr", [*formalism_names(), "sql:mysql"])
def test_a_notation_is_plain_data(mr):
    notation = get_formalism(mr).notation
    notation.tidy("fills ( the caches )")
    assert Notation.from_data(json.loads(json.dumps(notation.to_data()))) == notation
    assert pickle.loads(pickle.dumps(notation)) == notation


@pytest.mark.parametrize(
    ("mr", "string", "text"),
    [
        ("sql", r"'C:\'", "C:\\"),
        ("sql", r"'a\'' b'", r"a\' b"),
        ("sql", "''", ""),
        ("sql:postgres", r"'C:\'", "C:\\"),
        ("sql:mysql", r"'boys\' room'", "boys' room"),
        ("sql:mysql", r'"say \"hi\" "', 'say "hi" '),
        ("sql:snowflake", '"C:\\"', "C:\\"),
    ],
)
def test_a_string_is_one_token_by_its_dialects_escapes(mr, string, text):
    notation = get_formalism(mr).notation
    assert notation.split(f"a = {string} OR b = '-'") == ["a", "=", string, "OR", "b", "=", "'-'"]
    assert notation.unquote(string) == text


def test_a_users_formalism_may_name_a_built_in_notation():
    class Mine(Formalism):
        notation = "sql"

        def read(self, text):
            return Tree(text)

    assert score(["a -- first"], ["a"], Mine()).summary["exact_match"] == 100
