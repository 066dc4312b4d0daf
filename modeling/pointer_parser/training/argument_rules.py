"""Learning from a task's rows which keywords each call has, and which constants each of those."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mr_forms.notation import Notation
from pointer_parser.runtime.actions.rendering import Action
from pointer_parser.runtime.decoding.own_arguments import (
    COPIED,
    CallToken,
    OpenCall,
    OpenCalls,
    after_token,
    call_tokens,
)
from pointer_parser.runtime.symbol import Symbol
from pointer_parser.runtime.task import ArgumentRules


def learn_arguments(
    sequences: Sequence[list[Action]], notation: Notation, known: ArgumentRules | None
) -> ArgumentRules | None:
    """None if no call has a keyword. `known` rules only get wider, as their own rows may not be among these."""
    known = known or ArgumentRules()
    keys = defaultdict(set, {head: set(own) for head, own in known.keys.items()})
    constants = defaultdict(set, {argument: set(own) for argument, own in known.constants.items()})
    repeated_keys = set(known.repeated_keys)
    for call, token in (step for actions in sequences for step in _steps(actions, notation)):
        if token.ends_key:
            keys[call.head].add(call.last_token)
        elif call.key:
            constants[call.argument].update([token.text] if token.is_constant else [])
        elif token.text in call.keys:
            repeated_keys.add(token.text)
    if not keys:
        return None
    # Format 2 stored no constants, so nothing is known of those that its rows had.
    if known.keys and not known.constants:
        constants.clear()
    return ArgumentRules(
        keys={head: sorted(own) for head, own in keys.items()},
        repeated_keys=sorted(repeated_keys),
        constants={argument: sorted(own) for argument, own in constants.items()},
    )


def _steps(actions: Sequence[Action], notation: Notation) -> Iterator[tuple[OpenCall, CallToken]]:
    """Each token, with the bracket that it stands in."""
    calls: OpenCalls = (OpenCall(),)
    for action in actions:
        for token in call_tokens(action, notation) if isinstance(action, Symbol) else [COPIED]:
            yield calls[-1], token
            calls = after_token(calls, token)
