"""The pattern that parts an utterance into the character spans that pointers choose from. A parser stores its own."""

# A value may end after any syllable of these scripts, which put no space there: Thai, Lao, Burmese, Khmer, Japanese,
# Chinese, and Korean, whose particles are joined to their nouns.
SYLLABIC_SCRIPTS = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)
# Accents, vowel signs and joiners stay with the letter before them. `\w` matches none of them.
_ACCENTS = r"\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff\u200c\u200d"
_SYLLABLE_MARKS = (
    r"\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3\u3099\u309a\ufe0f"
)

# A number is parted from a unit after it, as in "7pm". "16th" and "80s" stay whole.
NUMBER_BEFORE_UNIT = r"[0-9]+(?!(?i:st|nd|rd|th|s)\b)(?=[A-Za-z]+\b)"
_SPACED_WORD = rf"(?:[^\W{SYLLABIC_SCRIPTS}]|[{_ACCENTS}])+"
_SYLLABLE_OR_MARK = rf"[^\s\x00-\x1f][{_SYLLABLE_MARKS}]*"

SEGMENTER = f"{NUMBER_BEFORE_UNIT}|{_SPACED_WORD}|{_SYLLABLE_OR_MARK}"
