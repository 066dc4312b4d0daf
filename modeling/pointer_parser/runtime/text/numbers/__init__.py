"""Numbers in digits, words or both. `spans` is the way in."""
