"""The unit-cost ordered tree edit distance, after Zhang and Shasha, compiled by numba.

Beyond their algorithm: shared subtrees become leaves first, equal roots and equal outer leaves are set aside, a leaf's
distances come from a formula, and each pair is decomposed from the side that needs less work.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit

# An array of integers. numba checks the types itself.
_Array = Any

_compiled = njit(cache=True, nogil=True)
# An unsigned index spares the check for a negative one.
_at = np.uint64

# The rows of a tree's scratch space: in the mirror image's preorder, and then in the chosen postorder.
_LABEL, _SIZE, _DEPTH, _RANK, _POST_LABEL, _LEFTMOST, _KEYROOT = range(7)


@_compiled
def _collapse(nodes: _Array, sizes: _Array, labels: _Array, marks: _Array, shared: int, out: _Array) -> int:
    """Write the tree with a leaf for each largest subtree that is marked as `shared`, and count its nodes."""
    count, node = 0, len(nodes) - 1
    while node >= 0:
        subtree = nodes[node]
        is_leaf = marks[subtree] == shared
        out[_RANK, node + 1] = count
        out[_LABEL, count] = subtree if is_leaf else labels[subtree]
        out[_SIZE, count] = node + 1 - sizes[subtree]
        node -= sizes[subtree] if is_leaf else 1
        count += 1
    out[_RANK, 0] = count
    # Until now a size was the index at which the subtree starts. The stack of open subtrees' ends gives depths.
    depth = 0
    for node in range(count):
        while depth and out[_LEFTMOST, depth - 1] <= node:
            depth -= 1
        out[_LEFTMOST, depth] = end = out[_RANK, out[_SIZE, node]]
        out[_SIZE, node], out[_DEPTH, node] = end - node, depth
        depth += 1
    return count


@_compiled
def _is_keyroot(tree: _Array, node: int, start: int, end: int, mirrored: bool) -> bool:
    """Whether the node has a sibling on the side from which the tree is taken apart."""
    if mirrored:
        return bool(node > start and tree[_DEPTH, node - 1] >= tree[_DEPTH, node])
    after = node + tree[_SIZE, node]
    return bool(after < end and tree[_DEPTH, after] == tree[_DEPTH, node])


@_compiled
def _work(tree: _Array, start: int, end: int, mirrored: bool) -> int:
    total = end - start
    for node in range(start, end):
        if tree[_SIZE, node] > 1 and _is_keyroot(tree, node, start, end, mirrored):
            total += tree[_SIZE, node]
    return total


@_compiled
def _lay_out(tree: _Array, start: int, end: int, mirrored: bool) -> int:
    """Put the forest in postorder under a root of its own, and count the nodes."""
    for node in range(start, end):
        size = tree[_SIZE, node]
        index = node - start + size - 1 - tree[_DEPTH, node] + tree[_DEPTH, start] if mirrored else end - 1 - node
        tree[_POST_LABEL, index], tree[_LEFTMOST, index] = tree[_LABEL, node], index - size + 1
        tree[_KEYROOT, index] = size > 1 and _is_keyroot(tree, node, start, end, mirrored)
    root = end - start
    tree[_POST_LABEL, root], tree[_LEFTMOST, root], tree[_KEYROOT, root] = -1, 0, 1
    return root + 1


@_compiled
def _leaf_distances(one: _Array, count: int, other: _Array, width: int, down: int, across: int, trees: _Array) -> None:
    """A leaf is as far from a subtree as that is large, less one if the subtree has its label."""
    for leaf in range(count):
        if one[_LEFTMOST, _at(leaf)] == leaf:
            label, latest = one[_POST_LABEL, _at(leaf)], -1
            for node in range(width):
                leftmost = other[_LEFTMOST, _at(node)]
                latest = node if other[_POST_LABEL, _at(node)] == label else latest
                trees[_at(leaf * down + node * across)] = node - leftmost + (latest < leftmost)


@_compiled
def _subforests(one: _Array, i: int, other: _Array, j: int, width: int, trees: _Array, forests: _Array) -> None:
    """The distances between the prefixes of two keyroots' subtrees, and so between those on their leftmost paths."""
    top, side = one[_LEFTMOST, i], other[_LEFTMOST, j]
    stride = j - side + 2
    for column in range(stride):
        forests[_at(column)] = column
    for x in range(top, i + 1):
        row = (x - top + 1) * stride + 1 - side
        before = (one[_LEFTMOST, _at(x)] - top) * stride - side
        forests[_at(row + side - 1)] = best = x - top + 1
        label, on_path = one[_POST_LABEL, _at(x)], one[_LEFTMOST, _at(x)] == top
        for y in range(side, j + 1):
            leftmost, above = other[_LEFTMOST, _at(y)], forests[_at(row - stride + y)] + 1
            if on_path and leftmost == side:
                matched = forests[_at(row - stride + y - 1)] + (label != other[_POST_LABEL, _at(y)])
                trees[_at(x * width + y)] = best = min(best + 1, min(above, matched))
            else:
                best = min(best + 1, min(above, forests[_at(before + leftmost)] + trees[_at(x * width + y)]))
            forests[_at(row + y)] = best


@_compiled
def _distance(one: _Array, end: int, other: _Array, stop: int, trees: _Array, forests: _Array, cancel: _Array) -> int:
    start = 0
    while start < min(end, stop):
        sizes = one[_SIZE, start], other[_SIZE, start]
        if one[_LABEL, start] == other[_LABEL, start] and (sizes == (1, 1) or sizes == (end - start, stop - start)):
            start += 1
        elif (
            one[_LABEL, end - 1] == other[_LABEL, stop - 1]
            and one[_DEPTH, end - 1] == one[_DEPTH, start]
            and other[_DEPTH, stop - 1] == other[_DEPTH, start]
        ):
            end, stop = end - 1, stop - 1
        else:
            break
    if start == min(end, stop):
        return max(end, stop) - start
    from_right = _work(one, start, end, True) * _work(other, start, stop, True)
    mirrored = from_right < _work(one, start, end, False) * _work(other, start, stop, False)
    height, width = _lay_out(one, start, end, mirrored), _lay_out(other, start, stop, mirrored)
    _leaf_distances(one, height, other, width, width, 1, trees)
    _leaf_distances(other, width, one, height, 1, width, trees)
    for i in range(height):
        if one[_KEYROOT, i] and not cancel[0]:
            for j in range(width):
                if other[_KEYROOT, j]:
                    _subforests(one, i, other, j, width, trees, forests)
    return int(trees[height * width - 1])


@_compiled
def distances(
    nodes: _Array,
    starts: _Array,
    sizes: _Array,
    labels: _Array,
    first: _Array,
    second: _Array,
    collapse: bool,
    cancel: _Array,
    out: _Array,
) -> None:
    """Fill `out` for the trees `first` and `second` of a `Forest`, unless another thread sets `cancel[0]`."""
    longest = 0
    for pair in range(len(first)):
        for tree in (first[pair], second[pair]):
            longest = max(longest, starts[tree + 1] - starts[tree])
    one, other = np.empty((7, longest + 2), np.int32), np.empty((7, longest + 2), np.int32)
    marks = np.zeros(len(sizes), np.uint8)
    # Two trees within the limit on nodes are less than 32,768 edits apart.
    trees = forests = np.empty(0, np.int16)
    for pair in range(len(first)):
        left, right = (
            nodes[starts[first[pair]] : starts[first[pair] + 1]],
            nodes[starts[second[pair]] : starts[second[pair] + 1]],
        )
        for subtree in left:
            marks[_at(subtree)] = 1
        for subtree in right:
            marks[_at(subtree)] |= 2
        shared = 3 if collapse else 4
        height, width = (
            _collapse(left, sizes, labels, marks, shared, one),
            _collapse(right, sizes, labels, marks, shared, other),
        )
        for subtree in left:
            marks[_at(subtree)] = 0
        for subtree in right:
            marks[_at(subtree)] = 0
        if (height + 2) * (width + 2) > len(trees):
            trees, forests = (
                np.empty((height + 2) * (width + 2), np.int16),
                np.empty((height + 2) * (width + 2), np.int16),
            )
        out[pair] = _distance(one, height, other, width, trees, forests, cancel)
