"""The demo's own HTML. Everything in it is escaped, unless it is `Markup`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from metric_iss import report

STYLE = report.STYLE + Path(__file__).with_name("demo.css").read_text(encoding="utf-8")
SCRIPT = Path(__file__).with_name("page.js").read_text(encoding="utf-8")

_ENVIRONMENT = Environment(loader=PackageLoader("mr_demo", "."), autoescape=True, undefined=StrictUndefined)


def render(part: str, *content: Any) -> str:
    """One of the macros in `parts.html.jinja`."""
    return str(getattr(_ENVIRONMENT.get_template("parts.html.jinja").module, part)(*content))
