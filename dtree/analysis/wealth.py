"""Under a utility that depends on wealth, the cash so far is part of a situation."""

from collections.abc import Iterable, Sequence
from itertools import starmap

from dtree.analysis.situations import Situation, Step, reachable, split
from dtree.errors import DtreeError
from dtree.model.formula import first_failure, in_scenario
from dtree.model.inputs import Inputs
from dtree.model.operations import Value, choose_where
from dtree.model.traversal import place_of
from dtree.model.utility import Utility

_EXACT = 2.0**200


def by_cash(situations: Sequence[Situation], inputs: Inputs, utility: Utility) -> list[Step]:
    """Split by the total so far, and check that each possible path ends within the curve's domain."""

    def advance(step: Step, state: tuple[int, tuple[str, ...]]) -> Iterable[tuple[int, tuple[str, ...]]]:
        # Whole numbers add exactly, so the same payoffs in another order meet again. Arrays go by formula.
        total, formulas = state
        for amount, value in zip(step.node.payoffs, step.payoffs):
            if isinstance(value, int | float):
                yield total + round(value * _EXACT), formulas
            else:
                yield total, tuple(sorted((*formulas, str(amount))))

    start: tuple[int, tuple[str, ...]] = (0, ())
    steps = split(situations, inputs, start, advance, "different totals so far")
    for root in steps[-1:]:
        root.cash = 0.0
    doubtful: list[tuple[Step, int]] = []
    for step in reversed(steps):
        for index, (payoff, child) in enumerate(zip(step.payoffs, step.children)):
            if isinstance(child, Step):
                child.cash = step.cash + payoff
                continue
            try:
                utility.check(step.cash + payoff, inputs.model.sign)
            except DtreeError:
                doubtful.append((step, index))
    if doubtful:
        _excuse_ends(steps, doubtful, inputs, utility)
    return steps


def _excuse_ends(
    steps: Sequence[Step], ends: Iterable[tuple[Step, int]], inputs: Inputs, utility: Utility
) -> None:
    """A path may end off the curve only if it cannot happen. It then gets a stand-in total that is on it."""
    reached = reachable(steps[::-1], inputs)

    def happens(step: Step, index: int) -> Value:
        return reached[step] & (step.probabilities is None or step.probabilities[index] > 0)

    def real_total(step: Step, index: int) -> float | None:
        scenario = first_failure(happens(step, index) ^ True)
        return None if scenario is None else in_scenario(step.cash + step.payoffs[index], scenario)

    last = ((step, n) for step in steps for n, child in enumerate(step.children) if child is None)
    anywhere = next(total for total in starmap(real_total, last) if total is not None)
    for step, index in ends:
        live, payoffs = happens(step, index), list(step.payoffs)
        if (total := real_total(step, index)) is not None:
            try:
                utility.check(choose_where(live, step.cash + payoffs[index], total), inputs.model.sign)
            except DtreeError as error:
                raise error.within(*place_of(step, steps[-1]), step.labels[index]) from None
        payoffs[index] = choose_where(live, payoffs[index], anywhere - step.cash)
        step.payoffs, step.impossible = payoffs, step.impossible | reached[step] ^ True
