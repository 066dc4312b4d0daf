"""The Parse tab's controls, and what each sets off."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import gradio as gr

from mr_demo.cards import cards
from mr_demo.parsing import Parsers
from mr_demo.rendering import render
from mr_demo.widgets import IN_BROWSER, html, on_request

PRESS_PARSE = "(question) => { if (question) document.getElementById('parse')?.click(); }"


def _updates(parsers: Parsers, slots: int, utterance: str | None, task: str | None) -> Iterator[list[Any]]:
    """A card that is there is not sent again, so what was opened or selected in it stays so."""
    shown: list[str | None] = [None] * slots
    for found in cards(parsers, utterance, task):
        padded = found + [""] * (slots - len(found))
        yield [gr.skip() if card == earlier else card for card, earlier in zip(padded, shown, strict=True)]
        shown = list(padded)


def parse_tab(parsers: Parsers) -> tuple[gr.Textbox, gr.Dropdown]:
    """It returns the controls of the question and of the task."""
    topics = parsers.topics
    with gr.Row(equal_height=True):
        utterance = gr.Textbox(
            next(iter(topics[0].examples), ""),
            label="Question",
            placeholder="Type a question and press Enter",
            max_lines=1,
            scale=5,
            min_width=260,
        )
        choices = [(topic.title, topic.tasks[0]) for topic in topics]
        task = gr.Dropdown(choices, label="Task", filterable=False, scale=2, min_width=200)
        button = gr.Button("Parse", variant="primary", scale=1, elem_id="parse")

    described = {topic.tasks[0]: render("topic", topic) for topic in topics}
    about = html(described[topics[0].tasks[0]], elem_id="topic")
    task.change(None, task, about, js=f"(task) => ({json.dumps(described)})[task]", **IN_BROWSER)
    with gr.Column(elem_id="parses"):
        slots = [html(reveals=not index) for index in range(max(len(topic.tasks) for topic in topics))]
    html(render("key"))
    if topics[1:]:
        html(render("all_topics", topics), elem_id="topics")

    # page.js presses it for an example, or for a pointer to another task.
    asking = gr.Button(elem_id="ask", elem_classes="mr-unseen")
    asked = asking.click(None, None, [utterance, task], js="() => mrAsked", **IN_BROWSER)
    asked.then(None, utterance, js=PRESS_PARSE, **IN_BROWSER)

    def show(utterance: str | None, task: str | None) -> Iterator[Any]:
        for updates in _updates(parsers, len(slots), utterance, task):
            yield updates if len(slots) > 1 else updates[0]

    # Examples press the button too. With one event and one queue, the last question is the last to be answered.
    event: dict[str, Any] = {"trigger_mode": "multiple", "concurrency_id": "parse"}
    on_request(
        [utterance.submit, button.click], show, "Parsing…", slots, inputs=[utterance, task], outputs=slots, **event
    )
    return utterance, task
