"""Parts of a notation that several formalisms share."""

from __future__ import annotations

from mr_forms.notation import ANY

# `f(a,b)`: only two words, or two operators, stand apart.
TIGHT_CALLS = (
    (r"[(\[,;]", ANY),
    (ANY, r"[()\[\],;]"),
    (r".*[=<>\\+]", r"[^=<>\\+].*"),
    (r".*[^=<>\\+]", r"[=<>\\+].*"),
    (r"\)", r"\."),
)
# `(f a b)`
TIGHT_LISTS = ((r"\(", ANY), (ANY, r"\)"))


def word_without(marks: str) -> str:
    """The pattern of a word that ends at any of the marks. An apostrophe inside it opens no string."""
    return rf"[^\s{marks}'\"][^\s{marks}\"]*"
