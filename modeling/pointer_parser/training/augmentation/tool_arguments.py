"""Which values a tool's argument may be given. One tool's `mode` is seldom another's, but its `city` often is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from mr_forms.frames import Frame

# A string, or any other name or number.
_ATOM = re.compile(r'"(?:\\.|[^"\\])*"|[^\s,:=(){}\[\]]+')
# Arguments of one name may be closed sets unless they have had this many values between them.
_LEAST_OPEN = 8


class ToolArguments:
    def __init__(self, calls: Iterable[Frame]) -> None:
        # By an argument's name and its tool.
        uses: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for call in calls:
            for name, value in call.slots:
                uses[name][call.intent].append(value)
        self._allowed: dict[tuple[str, str], set[str]] = {}
        for name, by_tool in uses.items():
            open_tools = [tool for tool, values in by_tool.items() if _is_open(values)]
            shared = {value for tool in open_tools for value in by_tool[tool]}
            for tool, values in by_tool.items():
                self._allowed[tool, name] = {atom for value in values for atom in _ATOM.findall(value)}
                if tool in open_tools and len(shared) >= _LEAST_OPEN:
                    self._allowed[tool, name] |= shared

    def allow(self, calls: Iterable[Frame]) -> bool:
        return all(
            self._allowed.get((call.intent, name), set()).issuperset(_ATOM.findall(value))
            for call in calls
            for name, value in call.slots
        )


def _is_open(values: list[str]) -> bool:
    """Whether they are single values, most of which were new when they came."""
    return 2 * len(set(values)) > len(values) and all(map(_ATOM.fullmatch, values))
