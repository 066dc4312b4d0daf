"""The page: its controls, and what each sets off."""

from __future__ import annotations

import os
from typing import Any

import gradio as gr

from mr_demo import comparing, limits
from mr_demo.parsing import Parser
from mr_demo.rendering import STYLE, render
from mr_forms import MrkitError

# Uploads are deleted after this many seconds.
_KEPT_FOR = 3600
_ROWS_HINT = "One form a line, a question and a tab before each, or CSV or JSON with a header"


def _html(content: str = "", **options: Any) -> gr.HTML:
    return gr.HTML(content, apply_default_css=False, js_on_load=None, **options)


def _parse_tab(parser: Parser) -> None:
    with gr.Row(equal_height=True):
        utterance = gr.Textbox(
            label="Question", placeholder="Type a question and press Enter", max_lines=1, scale=5, min_width=260
        )
        task = gr.Dropdown(parser.tasks, label="Task", filterable=False, scale=2, min_width=200)
        button = gr.Button("Parse", variant="primary", scale=1)
    result = _html(elem_id="parses", render=False)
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
        chosen = listed.click(lambda index: examples[index], listed, [utterance, task], api_visibility="private")
        chosen.then(
            parser.show,
            [utterance, task],
            result,
            concurrency_id="parse",
            show_progress="hidden",
            api_visibility="private",
        )
    result.render()
    gr.on(
        [utterance.submit, button.click],
        parser.show,
        [utterance, task],
        result,
        concurrency_id="parse",
        show_progress="hidden",
        api_name="parse",
    )


def _notation(title: str, hint: str) -> list[Any]:
    with gr.Column(min_width=300), gr.Group():
        with gr.Row():
            mr = gr.Dropdown([("–", ""), *comparing.FORMALISMS], value="", label=f"{title} formalism", filterable=False)
            column = gr.Textbox(label=f"{title} column", placeholder="If there are several", max_lines=1)
        text = gr.Textbox(label=f"{title} rows", placeholder=hint, lines=4, max_lines=4)
        upload = gr.File(label=f"{title} file", height=130, elem_id=f"{title.lower()}-file")
    return [mr, column, text, upload]


def _show_given(*entered: Any) -> str:
    return comparing.show_given(comparing.Given(*entered[:4]), comparing.Given(*entered[4:8]), *entered[8:])


def _compare_tab() -> None:
    _html(render("about_iss"))
    with gr.Tabs():
        with gr.Tab("A corpus"), gr.Row(equal_height=True):
            corpus = gr.Radio(
                comparing.COMPARABLE, value="example", label="In SQL, lambda calculus, Prolog and FunQL", scale=7
            )
            of_corpus = gr.Button("Compare", variant="primary", scale=1)
        with gr.Tab("Your own"):
            with gr.Row():
                entered = _notation("First", _ROWS_HINT)
                entered += _notation("Second", "Leave this empty if both notations are columns of the first")
            with gr.Row(equal_height=True):
                skip = gr.Checkbox(
                    label="Skip malformed rows",
                    info=f"Each notation may have {limits.MAX_BYTES / 1e6:g} MB and {limits.MAX_ROWS:,} rows, and a "
                    f"comparison may take {limits.MAX_SECONDS} seconds.",
                    scale=7,
                )
                of_own = gr.Button("Compare mine", variant="primary", scale=1)
    with gr.Accordion("Settings", open=False), gr.Row():
        settings = [
            gr.Checkbox(label="Aligned", info="Score all on the same pairs of questions"),
            gr.Slider(1, 6, 3, step=1, precision=0, label="δ", info="The most conditions that a pair adds"),
            gr.Slider(1, 10, 3, step=1, precision=0, label="K", info="The fewest pairs that make an addition"),
        ]
    result = _html(elem_id="report", min_height=80)
    of_corpus.click(
        comparing.show_corpus, [corpus, *settings], result, concurrency_id="compare", api_name="compare_corpus"
    )
    of_own.click(_show_given, [*entered, *settings, skip], result, concurrency_id="compare", api_name="compare")


def build(model: str | os.PathLike[str] | None, device: str | None = None, lexicon: str | None = None) -> gr.Blocks:
    parser = Parser(model, device, lexicon) if model else None
    with gr.Blocks(title="mrkit", analytics_enabled=False, delete_cache=(_KEPT_FOR, _KEPT_FOR)) as app:
        _html(render("header"))
        with gr.Tab("Parse"):
            if parser:
                _parse_tab(parser)
            else:
                _html(render("no_model"))
        with gr.Tab("Compare notations"):
            _compare_tab()
    queued: gr.Blocks = app.queue(max_size=limits.MAX_QUEUE, api_open=False)
    return queued


def launch(
    model: str | os.PathLike[str] | None,
    host: str | None = None,
    port: int | None = None,
    wait: bool = True,
    device: str | None = None,
    lexicon: str | None = None,
) -> gr.Blocks:
    """Without a `host` it listens on loopback, or where a Space tells it to."""
    app = build(model, device, lexicon)
    theme = gr.themes.Default(
        primary_hue="blue",
        neutral_hue="slate",
        font=["system-ui", "Segoe UI", "Helvetica", "Arial", "sans-serif"],
        font_mono=["ui-monospace", "Menlo", "Consolas", "DejaVu Sans Mono", "monospace"],
    ).set(body_text_color_subdued="*neutral_500")
    try:
        app.launch(
            # Gradio would open a public tunnel by itself in a hosted notebook.
            share=False,
            server_name=host,
            server_port=port,
            prevent_thread_lock=not wait,
            max_file_size=limits.MAX_BYTES,
            theme=theme,
            head=f"<style>{STYLE}</style>",
            footer_links=["gradio"],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
        )
    except OSError:
        address = f"{host or '127.0.0.1'}{f', port {port}' if port else ''}"
        raise MrkitError(f"Cannot listen on {address}. Choose another --port or --host.") from None
    return app
