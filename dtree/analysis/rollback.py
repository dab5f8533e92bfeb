"""The one rollback, from right to left.

A branch is worth its payoff plus the value of what follows. A decision is worth its best branch, and a
chance node the expectation, or under a utility the certainty equivalent, of its branches:

    V(decision) = max (x_i + V_i)        V(chance) = sum p_i (x_i + V_i)

Values count from the node on. The same code runs on floats, and on arrays with one entry a scenario.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from operator import add, mul
from typing import TypeAlias

from attrs import frozen

from dtree.analysis.situations import Situation, payoffs_of, probabilities_of
from dtree.analysis.unfolding import unfold
from dtree.errors import located
from dtree.model.formula import quietly
from dtree.model.inputs import Inputs
from dtree.model.model import Model
from dtree.model.nodes import Terminal
from dtree.model.operations import Value
from dtree.model.traversal import bulk_allocation

Rule: TypeAlias = Callable[[Situation, list[Value]], Value]
"""Gives a situation's value from what its branches are worth."""

Values: TypeAlias = dict[Situation | None, Value]


@frozen(eq=False, repr=False)
class Rollback:
    inputs: Inputs
    situations: Sequence[Situation]
    values: Values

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


def roll_back(
    inputs: Inputs, situations: Sequence[Situation], rule: Rule, values: Values | None = None
) -> Rollback:
    """`values` is filled in place. It may start with the values of children that `situations` leaves out."""
    values = {} if values is None else values
    values[None] = 0.0
    varying = inputs.varying
    for situation in situations:
        worths = [*(situation.payoffs if situation.ready else payoffs_of(situation, inputs))]
        if varying:
            worths = [*map(add_arrays, worths, map(values.__getitem__, situation.children))]
        elif not situation.last:
            # Counting by hand is a third faster than `map` or `zip` over so few branches.
            index = 0
            for child in situation.children:
                worths[index] += values[child]
                index += 1  # noqa: SIM113
        values[situation] = rule(situation, worths)
    return Rollback(inputs, situations, values)


def add_arrays(payoff: Value, ahead: Value) -> Value:
    """Most branches have no payoff, or nothing ahead. Adding 0 to an array would copy it."""
    if type(payoff) is int or type(payoff) is float:
        return payoff + ahead if payoff else ahead
    return payoff if type(ahead) is float and not ahead else payoff + ahead


def sum_arrays(terms: Iterable[Value]) -> Value:
    """Floats are added up apart, so that they cost one pass over an array in all."""
    constant, total = 0.0, None
    for term in terms:
        if type(term) is float:
            constant += term
        else:
            total = term if total is None else total + term
    return constant if total is None else total + constant if constant else total


def _best_of_arrays(sign: int) -> Callable[[list[Value]], Value]:
    import numpy

    of_floats, of_arrays = (max, numpy.maximum) if sign > 0 else (min, numpy.minimum)

    def better(one: Value, other: Value) -> Value:
        return of_floats(one, other) if type(one) is type(other) is float else of_arrays(one, other)

    return partial(reduce, better)


def optimal(inputs: Inputs) -> Rule:
    """The rule of a decider who knows the variables' values, with the model's goal and utility."""
    sign, utility = inputs.model.sign, inputs.model.utility
    best: Callable[[list[Value]], Value] = max if sign > 0 else min
    total: Callable[[Iterable[Value]], Value] = sum
    if inputs.varying:
        best, total = _best_of_arrays(sign), sum_arrays

    def rule(situation: Situation, worths: list[Value]) -> Value:
        p = situation.probabilities if situation.ready else probabilities_of(situation, inputs)
        if p is None:
            return best(worths)
        if utility is None:
            return total(map(mul, p, worths))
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
