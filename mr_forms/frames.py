"""Intents and their slots, the view of a form that builders of assistants measure."""

from __future__ import annotations

from typing import NamedTuple

# The intent of a form in which no name was found. It says nothing about what is asked.
NO_NAME = ""


class Frame(NamedTuple):
    """One call or intent. A slot is a name and its value's text, equal exactly for equivalent values."""

    intent: str
    slots: tuple[tuple[str, str], ...] = ()
