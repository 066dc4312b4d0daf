"""A copy takes all of a name, a number, an address or a date, or none of it."""

from __future__ import annotations

from typing import Any

import numpy as np

from pointer_parser.runtime.decoding.constraint import Constraint, NextScores, Prefix, keep_only, keep_word


class WholeValues(Constraint):
    """To point at any word of "minus 18" is to choose that value, though no row had a sign.

    So its first word gets the probability of all its words, and going on to its end costs nothing. A name is less
    sure to be one value, as "Bern-Basel" shows. It is kept whole too, but at the cost that the model gives that.
    """

    def apply(self, scores: NextScores, prefix: Prefix, state: Any) -> None:
        boundaries = prefix.spans.boundaries(prefix.tree.slot, prefix.tree.quote)
        following = prefix.copy.stop
        if prefix.is_copying and not boundaries.may_stop[following - 1]:
            if any(following in value[1:] for value in boundaries.values):
                scores.pointers[following] = 0
            scores.forbid_stopping()
            keep_word(scores.pointers, following if boundaries.copyable[following] else None)
            return
        for value in boundaries.values:
            pooled = np.logaddexp.reduce(scores.pointers[value.start : value.stop])
            scores.pointers[value.start] = min(pooled, 0)
        keep_only(scores.pointers, boundaries.may_start)
