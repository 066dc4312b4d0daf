"""The kinds and sizes of a gap in ISS, by which `mrkit reproduce learnability` counts how often one is borne out."""

from __future__ import annotations

from bisect import bisect_right

# How the two notations were measured: each on its own pairs, on the same pairs, or as rewrites of one notation.
OWN_PAIRS, ALIGNED, REWRITES = "own_pairs", "aligned", "rewrites"
# The least share by which the lower ISS lies below the higher, in each band.
BANDS = (0.0, 0.1, 0.3)
BAND_NAMES = ("under 10%", "10% to 30%", "30% or more")


def band_of(share: float) -> int:
    return bisect_right(BANDS, share) - 1
