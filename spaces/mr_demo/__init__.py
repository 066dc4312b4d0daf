"""The Gradio app. `mr_demo.layout.launch` opens it."""

import os

# Before Gradio is imported.
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
