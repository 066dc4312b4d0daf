"""The page, and its server."""

from __future__ import annotations

from collections.abc import Sequence

import gradio as gr

from mr_demo import limits
from mr_demo.compare_tab import compare_tab
from mr_demo.parse_tab import PRESS_PARSE, parse_tab
from mr_demo.parsing import Model, Parsers
from mr_demo.rendering import SCRIPT, STYLE, render
from mr_demo.routes import add_routes
from mr_demo.widgets import IN_BROWSER, html, keep_over_reloads
from mr_forms import MrkitError


def build(parsers: Parsers) -> gr.Blocks:
    with gr.Blocks(title="mrkit", analytics_enabled=False, delete_cache=(limits.KEPT_SECONDS,) * 2) as app:
        html(render("header"))
        with gr.Tab("Parse"):
            question, task = parse_tab(parsers)
        with gr.Tab("Compare notations"):
            controls = compare_tab()
        keep_over_reloads(app, [question, task, *controls]).then(None, question, js=PRESS_PARSE, **IN_BROWSER)
        add_routes(app, parsers)
    queued: gr.Blocks = app.queue(max_size=limits.MAX_QUEUE, api_open=False)
    return queued


def launch(
    models: Sequence[Model],
    host: str | None = None,
    port: int | None = None,
    wait: bool = True,
    device: str | None = None,
    lexicon: str | None = None,
    show_rows: bool = False,
) -> gr.Blocks:
    """Without a `host` it listens on loopback, or where a Space tells it to."""
    app = build(Parsers(models, device, lexicon, show_rows))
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
            head=f"<style>{STYLE}</style><script>{SCRIPT}</script>",
            footer_links=["api", "gradio"],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
        )
    except OSError:
        address = f"{host or '127.0.0.1'}{f', port {port}' if port else ''}"
        raise MrkitError(f"Cannot listen on {address}. Choose another --port or --host.") from None
    return app
