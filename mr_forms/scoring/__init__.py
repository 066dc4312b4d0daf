"""Whether predicted forms match their references."""

from mr_forms.scoring.measures import Scores, score
from mr_forms.scoring.paired import paired_test

__all__ = ["Scores", "paired_test", "score"]
