"""The Compare tab's controls, and what each sets off."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gradio as gr

from mr_demo import comparing, limits
from mr_demo.advising import show_advice
from mr_demo.comparing import Compared
from mr_demo.given import Given
from mr_demo.notations import COMPARABLE, FORMALISMS
from mr_demo.rendering import render
from mr_demo.widgets import IN_BROWSER, html, on_request
from mr_demo.wording import TOO_LARGE
from mr_forms import MrkitError

_ROWS_HINT = "Paste from a spreadsheet, or one form a line, or CSV or JSON with a header"
_LIMITS = (
    f"Each notation may have {limits.MAX_BYTES / 1e6:g} MB and {limits.MAX_ROWS:,} rows, and a comparison may take "
    f"{limits.MAX_SECONDS} seconds."
)
_WITHOUT_MISTAKE = "(status) => (status?.includes('mr-mistake') ? '' : status)"
_COMPARING, _ADVISING = "Comparing…", "Trying rewrites. This can take a minute."
# A click during the work is not dropped.
_EVENT: dict[str, Any] = {"trigger_mode": "always_last", "concurrency_id": "compare"}

Updates = dict[Any, Any]


class _NotationControls:
    def __init__(self, title: str, hint: str) -> None:
        with gr.Column(min_width=300, elem_classes="mr-notation"):
            with gr.Group():
                self.text = gr.Textbox(label=f"{title} rows", placeholder=hint, lines=4, max_lines=4)
                self.upload = gr.File(label=f"{title} file", elem_id=f"{title.lower()}-file")
            html(render("too_large", limits.MAX_BYTES, TOO_LARGE))
            with gr.Group(), gr.Row():
                formalisms: list[Any] = [("–", ""), *FORMALISMS]
                self.mr = gr.Dropdown(formalisms, value="", label=f"{title} formalism", filterable=False, min_width=150)
                self.column, self.utterance = (
                    gr.Dropdown([], value="", label=f"Column of {cells}", allow_custom_value=True, min_width=150)
                    for cells in ("forms", "questions")
                )
            self.preview = html(elem_id=f"{title.lower()}-preview")
        # For the fields of a `Given`.
        self.inputs: list[Any] = [self.mr, self.column, self.text, self.upload, self.utterance]


def _previews(*entered: Any) -> Iterator[Any]:
    """For each notation: its first rows, and its columns as the choices of both lists."""
    first, second = Given(*entered[:5]), Given(*entered[5:])
    for given, table in [(first, first.preview()), (second, second.with_rows_of(first).preview())]:
        yield render("preview", table) if table and given.has_rows else ""
        yield from (gr.update(choices=table.columns if table else []) for _ in range(2))


class _Results:
    """The ranking, and the advice that it leads on to."""

    def __init__(self) -> None:
        self.compared = gr.State(time_to_live=limits.KEPT_SECONDS)
        with gr.Column(elem_id="report"):
            self.status = html(reveals=True, elem_id="status")
            with gr.Tabs(visible=False) as self.tabs:
                with gr.Tab("Ranking", id="ranking"):
                    self.ranking = html(elem_id="ranking")
                with gr.Tab("Next: advice on rewrites", id="advice") as advice_tab:
                    self.notation = gr.Radio(label="Which notation to make easier to learn")
                    self.advice = html(elem_id="advice")
        self.outputs = [self.compared, self.status, self.tabs, self.ranking, self.notation, self.advice]
        triggers, inputs = [advice_tab.select, self.notation.input], [self.compared, self.notation]
        on_request(triggers, self._advise, _ADVISING, [self.advice], inputs=inputs, outputs=self.advice, **_EVENT)

    def follow(self, button: gr.Button, work: Callable[..., Iterator[Updates]], inputs: list[Any]) -> None:
        on_request([button.click], work, _COMPARING, [self.status], inputs=inputs, outputs=self.outputs, **_EVENT)

    def _advise(self, compared: Compared | None, name: str | None) -> Iterator[str]:
        yield render("working", _ADVISING)
        yield show_advice(compared, name)

    def _show(self, compare: Callable[[], Compared]) -> Iterator[Updates]:
        yield {self.status: render("working", _COMPARING), self.tabs: gr.Tabs(visible=False), self.advice: ""}
        try:
            found = compare()
        except MrkitError as error:
            yield {self.status: render("mistake", str(error))}
            return
        ranking = found.outcome.data["ranking"]
        yield {
            self.compared: found,
            self.status: render("arrived", {name: len(one.rows) for name, one in found.notations.items()}),
            self.tabs: gr.Tabs(visible=True, selected="ranking"),
            self.ranking: found.outcome.html,
            self.notation: gr.Radio(choices=ranking, value=ranking[0]),
        }

    def of_corpus(self, corpus: str, aligned: bool, delta: int, k: int) -> Iterator[Updates]:
        yield from self._show(partial(comparing.compared_corpus, corpus, aligned=bool(aligned), delta=delta, k=k))

    def of_given(self, *entered: Any) -> Iterator[Updates]:
        options = dict(zip(("aligned", "delta", "k", "skip_invalid"), entered[10:], strict=True))
        yield from self._show(partial(comparing.compared_given, Given(*entered[:5]), Given(*entered[5:10]), options))


def compare_tab() -> list[Any]:
    """It returns the controls that hold what a visitor has typed or chosen."""
    html(render("about_iss"))
    with gr.Tabs() as tabs:
        with gr.Tab("A corpus"), gr.Row(equal_height=True):
            corpus = gr.Radio(
                COMPARABLE, value="example", label="In SQL, lambda calculus, Prolog and FunQL", scale=7, min_width=260
            )
            of_corpus = gr.Button("Compare", variant="primary", scale=1)
        with gr.Tab("Your own"):
            with gr.Row():
                first = _NotationControls("First", _ROWS_HINT)
                second = _NotationControls("Second", "Leave this empty if both notations are columns of the first")
            with gr.Row(equal_height=True):
                skip = gr.Checkbox(label="Skip malformed rows", info=_LIMITS, scale=7, min_width=260)
                of_own = gr.Button("Compare mine", variant="primary", scale=1)
    with gr.Accordion("Settings", open=False), gr.Row():
        settings = [
            gr.Checkbox(label="Aligned", info="Score all on the same pairs of questions"),
            gr.Slider(1, 6, 3, step=1, precision=0, label="δ (delta)", info="The most conditions that a pair adds"),
            gr.Slider(1, 10, 3, step=1, precision=0, label="K", info="The fewest pairs that make an addition"),
        ]
    results = _Results()
    results.follow(of_corpus, results.of_corpus, [corpus, *settings])
    own = [*first.inputs, *second.inputs]
    results.follow(of_own, results.of_given, [*own, *settings, skip])

    shown = [part for side in (first, second) for part in (side.preview, side.column, side.utterance)]
    gr.on(
        [control.change for control in own],
        lambda *entered: list(_previews(*entered)),
        own,
        shown,
        trigger_mode="always_last",
        show_progress="hidden",
        api_visibility="private",
    )
    controls: list[Any] = [corpus, *own, *settings, skip]
    changes = [tabs.change, *(control.change for control in controls)]
    gr.on(changes, None, results.status, results.status, js=_WITHOUT_MISTAKE, **IN_BROWSER)
    return [control for control in controls if not isinstance(control, gr.File)]
