"""Slow oracles for the value of information, which share no code with dtree's.

They carry the full joint table down every path of a model whose amounts are plain numbers.
"""

from itertools import groupby

from dtree import Branch, Chance, Decision, Model
from tests.support.brute_force import joint_table


def _within(worlds, name, outcome):
    return [(world, p) for world, p in worlds if world[name] == outcome]


def _mass(worlds):
    return sum(p for _, p in worlds)


def _weighted_value(node, worlds, best):
    """The value from a node on, times the probability of the worlds that are still possible."""
    if node is None or not worlds:
        return 0
    worths = []
    for branch in node.branches:
        left = _within(worlds, node.name, branch.label) if node.uncertainty else worlds
        worth = branch.payoff * _mass(left) + _weighted_value(branch.then, left, best)
        worths.append(worth if branch.p is None else branch.p * worth)
    return best(worths) if isinstance(node, Decision) else sum(worths)


def _possible_worlds(model):
    return [(world, p) for world, p in joint_table(model.uncertainties.values()) if p]


def value_knowing(model, names):
    """The model's value to someone who is told these declared uncertainties first."""

    def told(entry):
        return [entry[0][name] for name in names]

    groups = groupby(sorted(_possible_worlds(model), key=told), told)
    best = max if model.goal == "max" else min
    return sum(_weighted_value(model.tree, list(worlds), best) for _, worlds in groups)


def gain_from(model, names):
    return abs(value_knowing(model, names) - value_knowing(model, []))


def paste(model, decimals=None):
    """The same tree as a spreadsheet would hold it: each posterior worked out, and perhaps rounded."""

    def copy(node, worlds, seen):
        if node is None:
            return 0, None
        branches = []
        for branch in node.branches:
            left = _within(worlds, node.name, branch.label) if node.uncertainty else worlds
            if left:
                amount, then = copy(branch.then, left, seen | {node.uncertainty} - {None})
                p = _mass(left) / _mass(worlds) if node.uncertainty else branch.p
                branches.append([branch.label, then, p, branch.payoff + amount])
        if node.uncertainty in seen:
            return branches[0][3], branches[0][1]
        if node.uncertainty and decimals:
            for branch in branches:
                branch[2] = round(round(branch[2], 12), decimals)
            max(branches, key=lambda branch: branch[2])[2] = "rest"
        return 0, type(node)(
            node.name, [Branch(label, then, p=p, payoff=x) for label, then, p, x in branches]
        )

    assert isinstance(model.tree, Chance | Decision)
    return Model(copy(model.tree, _possible_worlds(model), frozenset())[1], goal=model.goal)
