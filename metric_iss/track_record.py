"""How often training bore out a lower ISS. The counts are those of `mrkit reproduce learnability`."""

from __future__ import annotations

import json
from bisect import bisect_right
from pathlib import Path

# How the two notations were measured: each on its own pairs, on the same pairs, or as rewrites of one notation.
OWN_PAIRS, ALIGNED, REWRITES = "own_pairs", "aligned", "rewrites"
# The least share by which the lower ISS lies below the higher, in each band.
BANDS = (0.0, 0.1, 0.3)
BAND_NAMES = ("under 10%", "10% to 30%", "30% or more")


def band_of(share: float) -> int:
    return bisect_right(BANDS, share) - 1


def borne_out(lower: float, higher: float, setting: str) -> str:
    band = band_of(1 - lower / higher)
    counts = json.loads(Path(__file__).with_suffix(".json").read_bytes())[setting][band]
    tried = f"In mrkit's trials of {sum(counts.values())} pairs of notations with such a gap ({BAND_NAMES[band]})"
    found = "better in {better}, worse in {worse}, and about as well in {alike}".format(**counts)
    return f"{tried}, its parser learned the lower one {found}."
