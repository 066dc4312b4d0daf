"""Finds the email addresses and URLs of a text, so that a copy takes all of one or none."""

from __future__ import annotations

import re

# Thai, kana and Han put no space between an address and the next word, so their letters never join other scripts'.
_UNSPACED_SCRIPTS = r"\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
_COMBINING_MARKS = r"\u0300-\u036f\u0900-\u0963\u0970-\u0dff"  # with the Indic scripts, whose vowels \w lacks
_ADDRESS_LETTER = rf"(?:[^\W{_UNSPACED_SCRIPTS}]|[{_COMBINING_MARKS}])"
_MAILBOX_CHARACTER = rf"(?:{_ADDRESS_LETTER}|[-+%&#$~'’])"
_HOST_CHARACTER = rf"(?:{_ADDRESS_LETTER}|-)"
_HOST_LABEL = rf"(?:{_ADDRESS_LETTER}++(?:-++{_ADDRESS_LETTER}++)*+|[{_UNSPACED_SCRIPTS}]++)"
_URL_REST = r"""[^\s<>"“”«»`\u3000-\u303f\uff01-\uff20]"""
_COMMON_DOMAINS = "com|org|net|edu|gov|info|io|ai|app|dev|co|uk|de|fr|nl|eu|ca|au|ch|jp|cn|br|ru|tv|ly"

# Each branch starts only where a run of its characters does, which keeps the search linear.
# It is slow to compile, so that waits for a text that may hold an address.
_ADDRESS = rf"""(?x) (?i: (?<![a-z]) (?: [a-z][a-z0-9+]{{0,30}}:// | www\.(?=\w) ) ) {_URL_REST}++
    | (?: (?<!{_MAILBOX_CHARACTER}) (?<!{_MAILBOX_CHARACTER}\.) {_MAILBOX_CHARACTER}++ (?:\.{_MAILBOX_CHARACTER}++)*+
        | (?<![{_UNSPACED_SCRIPTS}]) [{_UNSPACED_SCRIPTS}]++ )
      @ (?:{_HOST_LABEL}\.)+ (?!\d){_HOST_LABEL}
    | (?<!{_HOST_CHARACTER}) (?<!{_HOST_CHARACTER}\.) (?:{_HOST_CHARACTER}++\.)+
      (?: (?i:{_COMMON_DOMAINS})(?!{_ADDRESS_LETTER}) | [A-Za-z]{{2,20}}(?=/\w) ) (?::\d++)? (?:[/?\#]{_URL_REST}*+)?
"""
_OPENING_BRACKETS = {")": "(", "]": "[", "}": "{"}


def address_spans(text: str) -> list[tuple[int, int]]:
    """The addresses' places in characters, without the punctuation around them.

    >>> address_spans("Ask <jo+work@example.org>, or see (https://example.org/a_(b)).")
    [(5, 24), (35, 60)]
    """
    if not re.search(r"(?i)@|://|\w\.[a-z]{2}|www\.", text):
        return []
    spans = []
    for match in re.finditer(_ADDRESS, text):
        address = match[0].lstrip("'’-")
        start = match.end() - len(address)
        spans.append((start, start + _length_without_punctuation(address)))
    return spans


def _length_without_punctuation(address: str) -> int:
    unopened = {close: address.count(close) - address.count(opening) for close, opening in _OPENING_BRACKETS.items()}
    length = len(address)
    while (last := address[length - 1]) in ".,;:!?'’…" or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        length -= 1
    return length
