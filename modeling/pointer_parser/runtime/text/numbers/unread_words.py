"""Scales and signs of languages whose number words are not read. Beside one, the digits alone are not the value."""

from __future__ import annotations

import functools
import re

# By language: the scales that follow a numeral. A word may go on after each, as in "tuhatta" and "พันบาท".
_SCALES = {
    "ar": "مئة|مائة|ألف|الف|آلاف|الاف|مليون|ملايين|مليار",
    "bn": "শত|হাজার|লাখ|লক্ষ|কোটি",
    "cs": r"tisíc|st[oa]\b|set\b",
    "el": "χιλιάδ|εκατομμ|δισεκατομμ",
    "fa": "صد|هزار|میلیون|میلیارد",
    "fi": "sata|tuhat",
    "he": "מאות|אלף|אלפים|מיליון|מיליארד",
    "hi": "सौ|हज़ार|हज़ार|हजार|लाख|करोड|करोड़|अरब|मिलियन",
    "hu": "száz|ezer",
    "id": r"ratus|ribu|rb\b|juta|jt\b|miliar",
    "ms": "ratus|ribu|juta",
    "no": "hundre|tusen",
    "pl": r"tys",
    "ro": r"sute\b|mii\b|de mii\b|de milioane",
    "sv": "hundra|tusen",
    "th": "ร้อย|พัน|หมื่น|แสน|ล้าน",
    "tr": r"yüz\b|bin\b",
    "uk": "тис|мільйон|мільярд",
    "ur": "سو|ہزار|لاکھ|کروڑ",
    "vi": "trăm|nghìn|ngàn|triệu|tỷ|tỉ",
}
# The signs, and Swahili's scales, that stand before one.
_BEFORE = {
    "ar": "سالب|ناقص",
    "bn": "মাইনাস",
    "el": "μείον|πλην",
    "fa": "منفی",
    "he": "מינוס",
    "hi": "माइनस|ऋण",
    "ja": "マイナス|零下|氷点下",
    "ko": "영하|마이너스",
    "sw": r"\b(?:mia|elfu|laki|milioni|bilioni)",
    "th": "ติดลบ|ลบ",
    "uk": "мінус",
    "ur": "منفی",
    "vi": r"\bâm",
    "zh": "零下",
}
_LONGEST = 16


@functools.cache
def _patterns(language: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    never = "(?!)"
    before = re.compile(rf"(?:{_BEFORE.get(language, never)})\s?\Z", re.IGNORECASE)
    return before, re.compile(rf"\s?(?:{_SCALES.get(language, never)})", re.IGNORECASE)


def with_unread_words(text: str, start: int, end: int, language: str) -> tuple[int, int]:
    """The characters of a number, with any such word beside it.

    >>> with_unread_words("kirim 5 ribu", 6, 7, "id")
    (6, 12)
    """
    before, after = _patterns(language)
    sign, scale = before.search(text, max(start - _LONGEST, 0), start), after.match(text, end)
    return sign.start() if sign else start, scale.end() if scale else end
