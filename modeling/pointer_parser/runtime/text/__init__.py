"""An utterance's text: its words, and the numbers, dates and known values among them."""
