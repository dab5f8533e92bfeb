"""The standard test tree: three branches a node, with decision and chance levels in turn.

Depths 6, 8, 10 and 12 give 1,093, 9,841, 88,573 and 797,161 nodes.
"""

import random


def leaf_payoffs(depth):
    generator = random.Random(depth)
    return [round(generator.uniform(-100, 100), 2) for _ in range(3**depth)]


def full_tree(depth, payoffs):
    from dtree import Chance, Decision

    level = payoffs
    for height in range(depth, 0, -1):
        triples = zip(level[::3], level[1::3], level[2::3])
        if height % 2:
            level = [Decision("Choice", {"A": a, "B": b, "C": c}) for a, b, c in triples]
        else:
            level = [Chance("Event", {"A": (0.5, a), "B": (0.3, b), "C": (0.2, c)}) for a, b, c in triples]
    return level[0]


def full_precision_tree(depth, payoffs):
    """The same tree in precision-tree: its root, and its leaves."""
    from precision_tree.nodes import ChanceNode, DecisionNode, PayoffNode

    level = leaves = [PayoffNode("End", payoff) for payoff in payoffs]
    for height in range(depth, 0, -1):
        parents = []
        for a, b, c in zip(level[::3], level[1::3], level[2::3]):
            node = DecisionNode("Choice") if height % 2 else ChanceNode("Event", 0, None)
            node.add_branch("A", a, 0.5)
            node.add_branch("B", b, 0.3)
            node.add_branch("C", c, 0.2)
            parents.append(node)
        level = parents
    return level[0], leaves


def node_count(depth):
    return (3 ** (depth + 1) - 1) // 2
