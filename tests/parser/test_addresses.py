import re

import pytest

from pointer_parser.runtime.text.addresses import address_spans


@pytest.mark.parametrize(
    "marked",
    [
        "write to ‹jo.ann+work_2@mail.example-co.org›.",
        "'‹o'brien@example.org›' and (‹zoë@bücher.example›), <‹a@b.co›>",
        "‹zoe\u0308@example.org›'s inbox",
        "‹राम@उदाहरण.भारत› को",
        "发给‹li@example.cn›吧",
        "wait...‹jo@example.org›,‹al@example.org›;‹ed@example.org›-- thanks",
        "cc:‹example.com@example.org›?",
        "see ‹https://example.org/a_(b)?q=1&r=jo@example.org#top›.",
        '(‹http://localhost:8000/x›), "‹www.example.museum›"!',
        "open ‹Example.com›, ‹docs.example.co.uk:81/a› or ‹example.museum/hours›?",
        "meet@7.30, lunch@noon, @jo, 3.5 km and/or e.g. this.command",
    ],
)
def test_an_address_is_found_whole_and_without_its_punctuation(marked):
    text = re.sub("[‹›]", "", marked)
    assert [text[start:end] for start, end in address_spans(text)] == re.findall("‹(.*?)›", marked)


@pytest.mark.parametrize("piece", ["a", "a.", "a-", "a@", "a'", "a..", "中", "a+", "中."])
def test_a_long_run_with_no_address_is_passed_over(piece):
    assert address_spans(piece * 30_000 + " @") == []
