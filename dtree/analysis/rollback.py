"""The one rollback, from right to left.

A branch is worth its payoff plus the value of what follows. A decision is worth its best branch, and a
chance node the expectation, or under a utility the certainty equivalent, of its branches:

    V(decision) = max (x_i + V_i)        V(chance) = sum p_i (x_i + V_i)

Values count from the node on. The same code runs on floats, and on arrays with one entry a scenario.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import add, mul
from typing import TypeAlias

from attrs import frozen

from dtree.analysis.situations import Situation, payoffs_of, probabilities_of, unfold
from dtree.errors import located
from dtree.model.formula import quietly
from dtree.model.inputs import Inputs
from dtree.model.model import Model
from dtree.model.nodes import Terminal
from dtree.model.operations import Value
from dtree.model.traversal import bulk_allocation

Rule: TypeAlias = Callable[[Situation, list[Value]], Value]
"""Gives a situation's value from what its branches are worth."""


@frozen(eq=False, repr=False)
class Rollback:
    inputs: Inputs
    situations: Sequence[Situation]
    values: dict[Situation | None, Value]

    @property
    def root(self) -> Situation | None:
        """None if the whole tree is one terminal."""
        return self.situations[-1] if self.situations else None

    @property
    def value(self) -> Value:
        """A float, not an array, if no scenario variable reaches the tree."""
        tree = self.inputs.model.tree
        return self.inputs.amount(tree.payoff) if isinstance(tree, Terminal) else self.values[self.root]

    def worths(self, situation: Situation) -> list[Value]:
        """What each branch is worth: its payoff, plus the value of what follows."""
        ahead = map(self.values.__getitem__, situation.children)
        return list(map(add, payoffs_of(situation, self.inputs), ahead))


def roll_back(inputs: Inputs, situations: Sequence[Situation], rule: Rule) -> Rollback:
    values: dict[Situation | None, Value] = {None: 0.0}
    value_of = values.__getitem__
    join = _add_arrays if inputs.varying else add
    for situation in situations:
        payoffs = situation.payoffs if situation.ready else payoffs_of(situation, inputs)
        values[situation] = rule(situation, [*map(join, payoffs, map(value_of, situation.children))])
    return Rollback(inputs, situations, values)


def _add_arrays(payoff: Value, ahead: Value) -> Value:
    """Most branches have no payoff, or nothing ahead. Adding 0 to an array would copy it."""
    if type(payoff) is int and not payoff:
        return ahead
    return payoff if type(ahead) is float and not ahead and type(payoff) is not int else payoff + ahead


def optimal(inputs: Inputs) -> Rule:
    """The rule of a decider who knows the variables' values, with the model's goal and utility."""
    sign, utility = inputs.model.sign, inputs.model.utility
    best: Callable[[list[Value]], Value] = max if sign > 0 else min
    if inputs.varying:
        import numpy

        best = partial(reduce, numpy.maximum if sign > 0 else numpy.minimum)

    def rule(situation: Situation, worths: list[Value]) -> Value:
        p = situation.probabilities if situation.ready else probabilities_of(situation, inputs)
        if p is None:
            return best(worths)
        if utility is None:
            return sum(map(mul, p, worths))
        cash = getattr(situation, "cash", 0.0)
        return utility.certainty_equivalent(p, [cash + worth for worth in worths], sign) - cash

    return rule


def roll_model(model: Model, scenarios: Mapping[str, Value] | None = None) -> Rollback:
    """Solve at the base values or, for the variables in `scenarios`, at each entry of their arrays."""
    with located(file=model.file), bulk_allocation():
        inputs = Inputs(model, scenarios)
        with quietly(inputs.variables.values()):
            if isinstance(model.tree, Terminal):
                total = inputs.amount(model.tree.payoff)
                if model.utility:
                    model.utility.check(total, model.sign)
            return roll_back(inputs, unfold(inputs), optimal(inputs))
