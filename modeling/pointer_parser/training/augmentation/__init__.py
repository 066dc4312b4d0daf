"""More training rows from a task's own: values and phrases change rows, and conditions come and go.

It follows Jia and Liang (2016) in what it makes, and SpanSub (Li et al., 2023) in finding phrases by word alignment.
`parts.py` takes rows apart, `recombiner.py` puts new ones together, and `selection.py` says which are kept.
"""
