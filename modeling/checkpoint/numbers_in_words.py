"""English numbers in words, as digits."""

from __future__ import annotations

import re

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: n for n, word in enumerate(_UNITS.split())} | {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_ODD_ORDINALS = {"first": "one", "second": "two", "third": "three", "fifth": "five", "eighth": "eight", "ninth": "nine"}
_ODD_ORDINALS["twelfth"] = "twelve"
_REGULAR = [word for word in (*_SMALL, *_SCALES, "hundred") if word not in _ODD_ORDINALS.values()]
_ORDINALS = _ODD_ORDINALS | {re.sub("y$", "ie", word) + "th": word for word in _REGULAR}
_HYPHENS = "-‐‑"
_PARTS = {*_SMALL, *_SCALES, *_ORDINALS, *_HYPHENS, "hundred", "a", "and", "point", "minus", "negative", ","}

# The most words that a number is sought in, hyphens included.
LONGEST = 32


def may_be_in_number(word: str) -> bool:
    return word.lower() in _PARTS or word.isdigit()


def as_digits(text: str) -> str | None:
    """None unless all of the text is one number in words, or one with commas between its thousands.

    >>> [as_digits(text) for text in ("Twenty-one", "a hundred and fifth", "two point five", "1,200", "two two")]
    ['21', '105', '2.5', '1200', None]
    """
    if re.fullmatch(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+", text):
        return text.replace(",", "")
    words = re.split(rf"\s*[{_HYPHENS}]\s*|\s+", text.lower())
    if words[0] in ("minus", "negative") and (rest := as_digits(" ".join(words[1:]))):
        return None if rest[0] == "-" else "-" + rest
    if "point" not in words:
        whole = _whole([*words[:-1], _ORDINALS.get(words[-1], words[-1])])
        return None if whole is None else str(whole)
    whole, decimals = _whole(words[: words.index("point")]), words[words.index("point") + 1 :]
    if whole is None or not decimals or any(_SMALL.get(word, 10) > 9 for word in decimals):
        return None
    return f"{whole}." + "".join(str(_SMALL[word]) for word in decimals)


def _whole(words: list[str]) -> int | None:
    for scale, size in [*reversed(_SCALES.items()), ("hundred", 100)]:
        if scale in words:
            before, after = words[: words.index(scale)], words[words.index(scale) + 1 :]
            times = 1 if before in ([], ["a"]) else _whole(before)
            rest = _whole(after[1:] if after[0] == "and" else after) if after else 0
            is_number = times and rest is not None and times < max(size, 1000) and rest < size
            return times * size + rest if is_number else None  # type: ignore[operator]
    match [_SMALL.get(word) for word in words]:
        case [int(number)]:
            return number
        case [int(tens), int(unit)] if tens >= 20 and 0 < unit < 10:
            return tens + unit
    return None
