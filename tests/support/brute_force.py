"""Slow methods that share no code with dtree's: the full joint table, and every strategy in turn.

They take models whose payoffs and probabilities are plain numbers.
"""

from itertools import product
from math import prod

from dtree import Decision


def joint_table(uncertainties):
    """Each world (a mapping of names to outcomes) with its probability."""
    uncertainties = list(uncertainties)
    for outcomes in product(*(u.outcomes for u in uncertainties)):
        world = {u.name: outcome for u, outcome in zip(uncertainties, outcomes)}
        rows = ((u, u.rows[tuple(world[parent.name] for parent in u.given)]) for u in uncertainties)
        yield world, prod(row[u.outcomes.index(world[u.name])] for u, row in rows)


def every_strategy(node, path=()):
    """Each way to map the decisions that can be reached, named by their path, to a label."""
    if node is None:
        return [{}]
    below = [every_strategy(branch.then, (*path, branch.label)) for branch in node.branches]
    if isinstance(node, Decision):
        return [{path: label, **rest} for label, rests in zip(node.labels, below) for rest in rests]
    return [{k: v for part in parts for k, v in part.items()} for parts in product(*below)]


def plays(node, strategy, world, path=(), probability=1.0, total=0.0):
    """(path, probability, total) for each way that a strategy can end in one world."""
    if node is None:
        yield path, probability, total
        return
    for branch in node.branches:
        if isinstance(node, Decision):
            p = strategy[path] == branch.label
        else:
            p = world[node.name] == branch.label if node.uncertainty else branch.p
        if p:
            later = (*path, branch.label), probability * p, total + branch.payoff
            yield from plays(branch.then, strategy, world, *later)


def outcomes(model, strategy):
    """(path, probability, total) over all worlds."""
    worlds = joint_table(model.uncertainties.values())
    return [play for world, p in worlds if p for play in plays(model.tree, strategy, world, probability=p)]


def mean_payoff(model, strategy):
    return sum(p * total for _, p, total in outcomes(model, strategy))


def best_value(model):
    means = [mean_payoff(model, strategy) for strategy in every_strategy(model.tree)]
    return max(means) if model.goal == "max" else min(means)
