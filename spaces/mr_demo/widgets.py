"""Components that both tabs use."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from mr_demo.rendering import render

# Whatever arrives with `data-reveal` is scrolled into view, at the edge that this names.
_REVEALING = """
watch("value", () => {
  const shown = element.querySelector("[data-reveal]");
  shown?.scrollIntoView({ block: shown.dataset.reveal });
});
"""
# For an event that never reaches the server. The API page would count it as a route.
IN_BROWSER: dict[str, Any] = {"api_visibility": "private"}
_FAILED = "The server is busy or cannot be reached, or an upload has expired. Try again, or reload the page."


def html(content: str = "", reveals: bool = False, **options: Any) -> gr.HTML:
    return gr.HTML(content, apply_default_css=False, js_on_load=_REVEALING if reveals else None, **options)


def _showing(content: str, slots: Sequence[gr.HTML]) -> str:
    """JavaScript that puts it in the first slot, and empties the others."""
    return f"() => {json.dumps([content, *[''] * (len(slots) - 1)] if slots[1:] else content)}"


def on_request(
    triggers: Sequence[Any], work: Callable[..., Any], text: str, slots: Sequence[gr.HTML], **event: Any
) -> None:
    """Set off the work. The browser shows `text` at once, as the request may have to wait, and says so if it fails."""
    # The listeners of one trigger run in order.
    gr.on(triggers, None, None, slots, js=_showing(render("working", text), slots), **IN_BROWSER)
    request = gr.on(triggers, work, show_progress="hidden", api_visibility="private", **event)
    request.failure(None, None, slots, js=_showing(render("mistake", _FAILED), slots), **IN_BROWSER)


def keep_over_reloads(app: gr.Blocks, controls: Sequence[Any]) -> Any:
    """Have page.js store what these controls hold. It returns the event that puts that back."""
    for index, control in enumerate(controls):
        control.elem_id = f"kept-{index}"
    listed = json.dumps([{"id": control.elem_id, "choices": getattr(control, "choices", [])} for control in controls])
    script = f"(...values) => {{ mrReopenTabs(); return mrRestore({listed}, values); }}"
    return app.load(None, controls, controls, js=script, **IN_BROWSER)
