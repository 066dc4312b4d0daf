"""The way back from rewritten forms. A saved parser carries this code: use the standard library only."""
