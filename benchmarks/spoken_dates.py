"""How many spoken dates, times and durations are read right, withheld or read wrong.

    python benchmarks/spoken_dates.py [--show dev|test|nlupp]

It reads Recognizers-Text's English cases and NLU++ from MRKIT_DATA_DIR. "dev" is the even cases of each file and
"test" the odd ones. `--show` lists the phrases of one part that are not right.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from pointer_parser.runtime.text.dates.resolving import date_spans, resolve_date, resolve_date_in

FILES = {"date": "DateParser", "time": "TimeParser", "date-time": "DateTimeParser", "duration": "DurationParser"}
# The corpus gives a duration in seconds, with these for a year, a month and so on.
SECONDS = (365 * 86400, 30 * 86400, 7 * 86400, 86400, 3600, 60, 1)
DURATION = re.compile(r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?")
NLUPP_NOW = datetime(2022, 3, 15, 9)


class Answer(NamedTuple):
    format: str
    text: str
    now: datetime | None
    given: str | None
    right: str

    @property
    def verdict(self) -> str:
        return "withheld" if self.given is None else "right" if self.given == self.right else "wrong"


def in_seconds(duration: str) -> str:
    counts = DURATION.fullmatch(duration).groups("0")
    return str(sum(int(count) * size for count, size in zip(counts, SECONDS, strict=True)))


def spoken_answers(corpora: Path, half: str) -> Iterator[Answer]:
    for format, name in FILES.items():
        cases = json.loads((corpora / "spoken-values" / "English" / f"{name}.json").read_text(encoding="utf-8-sig"))
        for case in cases[half == "test" :: 2]:
            reference = case.get("Context", {}).get("ReferenceDateTime")
            now = datetime.fromisoformat(reference) if reference else None
            for result in case["Results"]:
                resolution = (result.get("Value") or {}).get("FutureResolution") or {}
                right = next(iter(resolution.values()), "0001").replace(" ", "T")
                if not right.startswith("0001"):  # the corpus's mark for a day that does not exist
                    given = resolve_date(result["Text"], format, now)
                    given = in_seconds(given) if given and format == "duration" else given
                    yield Answer(format, result["Text"], now, given, right)


def nlupp_answers(corpora: Path) -> Iterator[Answer]:
    """Each slot is read within its utterance."""
    for path in sorted((corpora / "polyai" / "nlupp").glob("*/fold*.json")):
        for row in json.loads(path.read_text(encoding="utf-8")):
            for slot in row.get("slots", {}).values():
                value = slot.get("value")
                if isinstance(value, dict) and value.keys() == {"day", "month", "year"}:
                    format, right = "date", date(**value).isoformat()
                elif isinstance(value, dict) and value.keys() == {"hour", "minute"}:
                    format, right = "time", "{hour:02}:{minute:02}:00".format(**value)
                else:
                    continue
                start, end = slot["span"]
                marked = f"{row['text'][:start]}[{slot['text']}]{row['text'][end:]}"
                yield Answer(
                    format, marked, NLUPP_NOW, resolve_date_in(row["text"], start, end, format, NLUPP_NOW), right
                )


def shares(answers: Iterable[Answer]) -> dict[str, float]:
    counts = Counter(answer.verdict for answer in answers)
    return {verdict: counts[verdict] / counts.total() for verdict in ("right", "withheld", "wrong")}


def milliseconds(work, repeats: int = 200) -> float:
    started = time.process_time()
    for _ in range(repeats):
        work()
    return 1000 * (time.process_time() - started) / repeats


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--show", choices=["dev", "test", "nlupp"])
    shown, corpora = options.parse_args().show, Path(os.environ["MRKIT_DATA_DIR"])
    parts = {half: list(spoken_answers(corpora, half)) for half in ("dev", "test")}
    parts |= {"both": parts["dev"] + parts["test"], "nlupp": list(nlupp_answers(corpora))}
    for answer in parts.get(shown, []):
        if answer.verdict != "right":
            print(f"{answer.verdict}: {answer.text!r} on {answer.now} gave {answer.given}, not {answer.right}")
    for name, answers in parts.items():
        for format in [*FILES, "all"]:
            if chosen := [answer for answer in answers if format in (answer.format, "all")]:
                figures = ", ".join(f"{share:.1%} {verdict}" for verdict, share in shares(chosen).items())
                print(f"{name}, {format}: {len(chosen)} phrases, {figures}")
    phrase = "the day after tomorrow at 7 pm"
    utterance = f"please remind me to water the tomato plants {phrase}"
    print(f"A phrase: {milliseconds(lambda: resolve_date(phrase, 'date-time', NLUPP_NOW)):.2f} ms")
    print(f"The spans of 15 words: {milliseconds(lambda: date_spans(utterance, 'date-time')):.2f} ms")
    print(f"The spans of 255 words: {milliseconds(lambda: date_spans(f'{utterance} ' * 17, 'date-time'), 20):.1f} ms")


if __name__ == "__main__":
    main()
