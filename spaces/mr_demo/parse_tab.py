"""The Parse tab's controls, and what each sets off."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import gradio as gr

from mr_demo.parsing import Parser
from mr_demo.rendering import render
from mr_demo.widgets import html, on_request


def _updates(parser: Parser, slots: int, utterance: str | None, task: str | None) -> Iterator[list[Any]]:
    """A card that is there is not sent again, so what was opened or selected in it stays so."""
    shown: list[str | None] = [None] * slots
    for cards in parser.cards(utterance, task):
        padded = cards + [""] * (slots - len(cards))
        yield [gr.skip() if card == earlier else card for card, earlier in zip(padded, shown, strict=True)]
        shown = list(padded)


def parse_tab(parser: Parser) -> None:
    with gr.Row(equal_height=True):
        utterance = gr.Textbox(
            label="Question", placeholder="Type a question and press Enter", max_lines=1, scale=5, min_width=260
        )
        task = gr.Dropdown(parser.tasks, label="Task", filterable=False, scale=2, min_width=200)
        button = gr.Button("Parse", variant="primary", scale=1, elem_id="parse")
    if examples := parser.examples():
        listed = gr.Dataset(
            components=[utterance, task],
            samples=examples,
            sample_labels=[text for text, _ in examples],
            label="Examples",
            samples_per_page=len(examples),
            type="index",
            elem_id="examples",
        )
        chosen = listed.click(
            lambda index: examples[index],
            listed,
            [utterance, task],
            trigger_mode="always_last",
            show_progress="hidden",
            api_visibility="private",
        )
        chosen.then(None, js="() => document.getElementById('parse').click()")
    with gr.Column(elem_id="parses"):
        slots = [html() for _ in range(max(len(parser.siblings(name)) for name in parser.tasks))]
    html(render("key"))

    def show(utterance: str | None, task: str | None) -> Iterator[Any]:
        for updates in _updates(parser, len(slots), utterance, task):
            yield updates if len(slots) > 1 else updates[0]

    # Examples press the button too. With one event and one queue, the last question is the last to be answered.
    event: dict[str, Any] = {"trigger_mode": "multiple", "concurrency_id": "parse"}
    on_request(
        [utterance.submit, button.click], show, "Parsing…", slots, inputs=[utterance, task], outputs=slots, **event
    )
