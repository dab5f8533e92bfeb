"""What can be told of a tree without solving it."""

from collections.abc import Iterable

from dtree.model.nodes import Fork
from dtree.model.traversal import children_first


def lacks_odds(node: Fork) -> bool:
    """Whether this is a chance node that was given no probabilities at all."""
    return not node.ready and node.probabilities is not None and all(p is None for p in node.probabilities)


def sizes_below(roots: Iterable[Fork], *, terminals_only: bool = False) -> dict[Fork | None, int]:
    """How many nodes each subtree has, once shared subtrees are written out."""
    sizes: dict[Fork | None, int] = {None: 1}
    for node in children_first(*roots):
        sizes[node] = (not terminals_only) + sum(map(sizes.__getitem__, node.children))
    return sizes
