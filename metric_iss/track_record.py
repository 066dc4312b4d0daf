"""How often training bore out a gap in ISS, as `mrkit reproduce learnability` counts it."""

from __future__ import annotations

import json
from bisect import bisect_right
from pathlib import Path

# How the two notations were measured: each on its own pairs, on the same pairs, or as rewrites of one notation.
OWN_PAIRS, ALIGNED, REWRITES = "own_pairs", "aligned", "rewrites"
# The least share by which the lower ISS lies below the higher, in each band.
BANDS = (0.0, 0.1, 0.3)
BAND_NAMES = ("under 10%", "10% to 30%", "30% or more")
# A gap of less than this share is no choice between the two.
TIE = 0.005


def band_of(share: float) -> int:
    return bisect_right(BANDS, share) - 1


def recorded() -> dict[str, list[dict[str, int]]]:
    """By setting and band: how often the notation of lower ISS was learned `better`, `worse` or `alike`."""
    record: dict[str, list[dict[str, int]]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return record


def borne_out(setting: str, lower: float, higher: float) -> list[str]:
    """A sentence on what training made of gaps like this one, unless the two are tied or the study has none."""
    share = (higher - lower) / higher if higher else 0.0
    if share < TIE:
        return []
    band = band_of(share)
    counts = recorded()[setting][band]
    if not (pairs := sum(counts.values())):
        return []
    compared = "notations that differ only by rewrites" if setting == REWRITES else "notations"
    return [
        f"In mrkit's study, ISS was lower by {BAND_NAMES[band]} for {pairs} pairs of {compared}. The lower one was "
        f"learned better in {counts['better']}, worse in {counts['worse']}, and about as well in {counts['alike']}."
    ]
