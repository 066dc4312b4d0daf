"""Gradio's page "Use via API", with examples that run as they are printed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from gradio import routes
from gradio_client.snippet import generate_code_snippets


def describe(arguments: Sequence[Any], names: Sequence[str], examples: Mapping[str, str]) -> None:
    """Gradio would call a route's arguments "1st" and "2nd", and print "..." for them."""
    for argument, name in zip(arguments, names, strict=False):
        argument.label = name
        if name in examples:
            argument.example_payload = lambda example=examples[name]: example


def mend_examples() -> None:
    vars(routes)["generate_code_snippets"] = _snippets


def _snippets(route: str, endpoint: dict[str, Any], *address: Any, **options: Any) -> dict[str, str]:
    # Gradio puts no quotes around a string whose argument may be something else too.
    as_string = {"parameter_has_default": False, "python_type": {"type": "str"}}
    arguments = [
        argument | as_string if isinstance(argument["example_input"], str) else argument
        for argument in endpoint["parameters"]
    ]
    snippets: dict[str, str] = generate_code_snippets(route, endpoint | {"parameters": arguments}, *address, **options)
    # In bash, a variable that is read in a pipe is gone after it.
    return snippets | {"bash": re.sub(r"\| (read EVENT_ID; .*)", r"| { \1; }", snippets["bash"])}
