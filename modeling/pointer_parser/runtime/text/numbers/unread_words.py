"""Scales and signs of languages whose number words are not read. Beside one, the digits alone are not the value."""

from __future__ import annotations

import functools
import re

# By language: the scales that follow a numeral. A word may go on after each, as in "tuhatta" and "พันบาท".
_SCALES = {
    "af": "honderd|duisend",
    "am": "መቶ|ሺ|ሚሊዮን",
    "ar": "مئة|مائة|ألف|الف|آلاف|الاف|مليون|ملايين|مليار",
    "az": r"yüz\b|min\b",
    "bg": "хил|милион",
    "bn": "শত|হাজার|লাখ|লক্ষ|কোটি",
    "bs": "hiljad|tisuć",
    "ca": r"mil\b|cents\b",
    "cs": r"tisíc|st[oa]\b|set\b",
    "cy": r"cant?\b|mil\b|fil\b",
    "el": "χιλιάδ|εκατομμ|δισεκατομμ",
    "et": "sada|tuhat",
    "fa": "صد|هزار|میلیون|میلیارد",
    "fi": "sata|tuhat",
    "gu": "હજાર|લાખ|કરોડ",
    "he": "מאות|אלף|אלפים|מיליון|מיליארד",
    "hi": "सौ|हज़ार|हज़ार|हजार|लाख|करोड|करोड़|अरब|मिलियन",
    "hr": "tisuć|stotin",
    "hu": "száz|ezer",
    "hy": "հարյուր|հազար|միլիոն",
    "id": r"ratus|ribu|rb\b|juta|jt\b|miliar",
    "is": "hundr|þúsund",
    "ka": "ათას|მილიონ",
    "km": "រយ|ពាន់|ម៉ឺន|លាន",
    "kn": "ನೂರು|ಸಾವಿರ|ಲಕ್ಷ|ಕೋಟಿ",
    "lt": "šimt|tūkst",
    "lv": "simt|tūkst",
    "ml": "നൂറ|ആയിരം|ലക്ഷ|കോടി",
    "mn": "зуу|мянга|сая",
    "mr": "हजार|लाख|कोटी",
    "ms": "ratus|ribu|juta",
    "my": "ရာ|ထောင်|သောင်း|သိန်း|သန်း",
    "nb": "hundre|tusen",
    "no": "hundre|tusen",
    "pl": r"tys",
    "ro": r"sute\b|mii\b|de mii\b|de milioane",
    "sk": "tisíc",
    "sl": "tisoč",
    "sq": "qind|mijë",
    "sr": "hiljad|хиљад|милион",
    "sv": "hundra|tusen",
    "ta": "நூறு|ஆயிர|லட்ச|கோடி",
    "te": "వంద|వేల|లక్ష|కోట్ల|కోటి",
    "th": "ร้อย|พัน|หมื่น|แสน|ล้าน",
    "tl": "daan|raan|libo|milyon",
    "tr": r"yüz\b|bin\b",
    "uk": "тис|мільйон|мільярд",
    "ur": "سو|ہزار|لاکھ|کروڑ",
    "vi": "trăm|nghìn|ngàn|triệu|tỷ|tỉ",
}
# The signs, and Swahili's scales, that stand before one.
_BEFORE = {
    "ar": "سالب|ناقص",
    "az": "mənfi",
    "bn": "মাইনাস",
    "ca": r"\bmenys",
    "el": "μείον|πλην",
    "fa": "منفی",
    "gu": "માઈનસ",
    "he": "מינוס",
    "hi": "माइनस|ऋण",
    "hy": "մինուս",
    "ja": "マイナス|零下|氷点下",
    "ka": "მინუს",
    "kn": "ಮೈನಸ್",
    "ko": "영하|마이너스",
    "lv": "mīnus",
    "ml": "മൈനസ്",
    "mn": "хасах",
    "mr": "उणे|मायनस",
    "sw": r"\b(?:mia|elfu|laki|milioni|bilioni)",
    "ta": "மைனஸ்",
    "te": "మైనస్",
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
