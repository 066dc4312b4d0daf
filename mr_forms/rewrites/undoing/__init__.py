"""The way back from rewritten forms. A saved parser carries these files, flat: use the standard library only."""
