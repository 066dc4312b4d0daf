"""How many of Recognizers-Text's number phrases are read right, alone and inside their sentences.

The English grammar was written from the cases at even positions; those at odd positions are held out.
"""

from __future__ import annotations

import json
import math
import os
from collections import Counter
from pathlib import Path
from typing import Any

from pointer_parser.runtime.text.numbers.spans import as_digits, number_spans

_LANGUAGES = {"English": "en", "German": "de", "French": "fr", "Spanish": "es", "Chinese": "zh"}


def read_cases(language: str) -> list[dict[str, Any]]:
    path = Path(os.environ["MRKIT_DATA_DIR"]) / "spoken-values" / language / "NumberModel.json"
    return json.loads(path.read_text(encoding="utf-8-sig"))


def verdict(digits: str | None, expected: str) -> str:
    if digits is None:
        return "withheld"
    return "right" if math.isclose(float(digits), float(expected.replace(",", ".")), rel_tol=1e-9) else "wrong"


def digits_in_sentence(sentence: str, phrase: str, code: str) -> str | None:
    """The value of the span that is the phrase or, if the phrase was cut, of a span that overlaps it."""
    start = sentence.lower().find(phrase.lower())
    spans = number_spans(sentence, code)
    exact = [span for span in spans if sentence[span.start : span.end].lower() == phrase.lower()]
    overlapping = [span for span in spans if span.start < start + len(phrase) and start < span.end]
    return next((span.digits for span in exact + overlapping), None)


def verdicts(cases: list[dict[str, Any]], code: str) -> tuple[Counter[str], Counter[str]]:
    """The counts for the phrases alone, and for the phrases in their sentences."""
    alone, in_sentence = Counter(), Counter()
    for case in cases:
        for result in case["Results"]:
            phrase, expected = result["Text"], result["Resolution"]["value"]
            alone[verdict(as_digits(phrase, code), expected)] += 1
            in_sentence[verdict(digits_in_sentence(case["Input"], phrase, code), expected)] += 1
    return alone, in_sentence


def main() -> None:
    for language, code in _LANGUAGES.items():
        cases = read_cases(language)
        for part, chosen in {"even": cases[::2], "odd": cases[1::2], "all": cases}.items():
            for setting, counts in zip(("alone", "in sentence"), verdicts(chosen, code), strict=True):
                shares = ", ".join(
                    f"{counts[key] / counts.total():.1%} {key}" for key in ("right", "withheld", "wrong")
                )
                print(f"{language}, {part}, {setting}: {counts.total()} phrases, {shares}")


if __name__ == "__main__":
    main()
