"""Intents and their slots, the view of a form that builders of assistants measure."""

from __future__ import annotations

from typing import NamedTuple


class Frame(NamedTuple):
    """One call or intent. A slot is a name and its value's text, equal exactly for equivalent values."""

    intent: str
    slots: tuple[tuple[str, str], ...] = ()
