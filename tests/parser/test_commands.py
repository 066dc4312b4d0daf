"""Requests that are made from rows: two commands in one, and no command at all."""

import random

import pytest

from mr_corpora.rows import Row
from mr_forms import get_formalism
from pointer_parser.training.augmentation.commands import joined_rows, made_requests, requested_action


@pytest.mark.parametrize(
    ("mr", "layout", "is_list"),
    [
        ("json", '[{{"name": "{}", "arguments": {{"to": ["a"]}}}}]', True),
        ("json", '{{"tool_calls": [{{"name": "{}", "arguments": {{}}}}]}}', True),
        ("term", '[{}(to="a")]', True),
        ("json", '{{"name": "{}", "arguments": {{"to": ["a"]}}}}', False),
        ("term", '{}(to=["a"])', False),
        ("top", "[IN:{} [SL:TO a ] ]", False),
    ],
)
def test_only_lists_of_calls_are_joined(mr, layout, is_list):
    formalism = get_formalism(mr)
    joined = joined_rows([Row(f"{name} it.", layout.format(name)) for name in ("send", "drop")], formalism, 6, 0)
    assert len(joined) == 6 * is_list
    for row in joined:
        said = sorted(["send", "drop"], key=row.utterance.index)
        assert [call.intent for call in formalism.frames(row.target)] == said


@pytest.mark.parametrize(
    ("utterance", "action"),
    [
        ("Please, can you Start the fan?", "start the fan"),
        ("I'd like to book a hut", "book a hut"),
        ("what is the time", "tell me what is the time"),
        ("I am cold", None),
        ("don't disturb me", None),
        ("please", None),
    ],
)
def test_the_action_that_an_utterance_asks_for(utterance, action):
    assert requested_action(utterance) == action


def test_a_wording_that_the_rows_use_is_never_made_as_no_command():
    def openings(utterances):
        made = made_requests(utterances, 2000, random.Random(0)).no_commands
        return {" ".join(text.lower().replace("'", "").replace("’", "").split()[:2]) for text in made}

    assert {"dont play", "dont start"} <= openings(["play jazz", "start the fan"])
    assert {"dont play", "dont start"} & openings(["play jazz", "start the fan", "Don't play music"]) == {"dont start"}
