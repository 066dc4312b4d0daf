"""Seq2Seq and Seq2Prod, the ISS paper's two parsers. They are only for measuring notations, and are never saved."""
