"""The example corpus, as `compare` takes it."""

from metric_iss import Candidate
from mr_corpora.source import parse_source


def example(mr, rows=slice(None)):
    chosen = parse_source(f"example/{mr}").rows()[rows]
    return Candidate([row.target for row in chosen], mr, [row.utterance for row in chosen])
