"""What one request may ask of the demo."""

MAX_UTTERANCE = 1000
MAX_BYTES = 2_000_000
MAX_ROWS = 5000
MAX_NOTATIONS = 4
MAX_PAIRS = 100_000
MAX_SECONDS = 60
MAX_QUEUE = 64
# Of a parse's answer from a database.
MAX_ANSWER_ROWS = 100
MAX_COUNTED_ROWS = 100_000
MAX_ANSWER_SECONDS = 2
# Uploads, and the rows that were compared, are deleted after this long.
KEPT_SECONDS = 3600
