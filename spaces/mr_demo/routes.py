"""The routes for programs. Each docstring is the route's description on the app's API page."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from gradio import Blocks
from gradio.events import api
from pydantic import BaseModel, ConfigDict, ValidationError, validate_call

from mr_corpora.rows import Row
from mr_demo import advising, api_page, comparing
from mr_demo.limits import MAX_BYTES, MAX_NOTATIONS, MAX_ROWS
from mr_demo.notations import FORMALISMS, Notation
from mr_demo.parsing import Parsers
from mr_demo.wording import ROUTE_FIXES, TOO_LARGE, too_many_rows
from mr_forms import MrkitError
from mr_forms.errors import shorten, unknown
from pointer_parser.runtime.errors import InputError

Json = dict[str, Any]


class _Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    mr: str
    forms: list[str]
    utterances: list[str] | None = None


def _notation(name: str, given: object) -> Notation:
    sent = _Sent.model_validate(given)
    utterances = [""] * len(sent.forms) if sent.utterances is None else sent.utterances
    if sent.mr not in FORMALISMS:
        raise unknown("formalism", sent.mr, FORMALISMS)
    if len(utterances) != len(sent.forms):
        raise MrkitError(f"{shorten(name)} has {len(utterances):,} utterances for {len(sent.forms):,} forms.")
    if len(sent.forms) > MAX_ROWS:
        raise MrkitError(too_many_rows(shorten(name), len(sent.forms)))
    if sum(len(text.encode(errors="replace")) for text in [*sent.forms, *utterances]) > MAX_BYTES:
        raise MrkitError(f"{shorten(name)} {TOO_LARGE}")
    # With named columns, no row is taken for a header.
    rows = [
        Row(said, form, columns=({"utterance": said} if sent.utterances else {}) | {"target": form})
        for said, form in zip(utterances, sent.forms, strict=True)
    ]
    return Notation(sent.mr, rows)


def compare_json(
    notations: str | Json, aligned: bool = False, delta: int = 3, k: int = 3, skip_invalid: bool = False
) -> Json:
    """Rank notations by ISS. Give a corpus's name, or for each of your names its mr, forms and perhaps utterances."""
    options = {"aligned": aligned, "delta": delta, "k": k, "skip_invalid": skip_invalid}
    if isinstance(notations, str):
        return comparing.compared_corpus(notations, **options).outcome.data
    if not 1 <= len(notations) <= MAX_NOTATIONS:
        raise MrkitError(f"Give 1 to {MAX_NOTATIONS} notations, not {len(notations):,}.")
    return comparing.compared({name: _notation(name, sent) for name, sent in notations.items()}, options).outcome.data


def advise_json(notation: str | Json, delta: int = 3, k: int = 3, skip_invalid: bool = False) -> Json:
    """Find rewrites, and apply them. Give a name such as geoquery/sql, or mr, forms and perhaps utterances."""
    options = {"delta": delta, "k": k, "skip_invalid": skip_invalid}
    if isinstance(notation, str):
        return advising.advised_corpus(notation, **options).data
    return advising.advised("the notation", _notation("The notation", notation), options).data


def answering(route: Callable[..., Json]) -> Callable[..., Json]:
    """Check the arguments' types, and answer a mistake as data: Gradio's own errors reach curl without their text."""
    checked = validate_call(config=ConfigDict(strict=True))(route)
    names = route.__code__.co_varnames

    @functools.wraps(route)
    def answer(*arguments: Any) -> Json:
        try:
            return checked(**dict(zip(names, arguments, strict=False)))
        except ValidationError as error:
            first = error.errors()[0]
            place = shorten(str(first["loc"][0])) if first["loc"] else "A notation"
            return {
                "error": f"{place}: {first['msg'].replace(' or instance of _Sent', '')}.",
                "cause": None,
                "choices": [],
            }
        except MrkitError as error:
            return {"error": error.worded(ROUTE_FIXES).strip(), "cause": error.cause, "choices": error.choices}
        except InputError as error:
            return {"error": str(error), "cause": None, "choices": []}

    return answer


def _parsing_routes(parsers: Parsers) -> list[Callable[..., Json]]:
    def tasks_json() -> Json:
        """The parser's tasks, each with its formalism and what it covers."""
        return {
            "tasks": [
                {"name": task, "formalism": formalism.name, "about": parsers.topic(task).about}
                for task, formalism in parsers.formalisms.items()
            ]
        }

    def parse_json(utterance: str, task: str | None = None, now: str | None = None) -> Json:
        """A parse, with its confidence and alternatives, and its answer if the task has a database."""
        return parsers.parse(utterance, task, now)

    return [tasks_json, parse_json]


def add_routes(app: Blocks, parsers: Parsers) -> None:
    """They wait in the same queues as the page's requests."""
    first = parsers.topics[0]
    examples = {"utterance": next(iter(first.examples), "a question"), "task": first.tasks[0]}
    examples |= {"now": "2025-03-12T09:00", "notations": "example", "notation": "example/sql"}
    queues: dict[str, list[Callable[..., Json]]] = {
        "parse": _parsing_routes(parsers),
        "compare": [compare_json, advise_json],
    }
    for queue, routes in queues.items():
        for route in routes:
            added = api(answering(route), api_name=route.__name__, concurrency_id=queue)
            api_page.describe(app.fns[added["id"]].inputs, route.__code__.co_varnames, examples)
    api_page.mend_examples()
