"""Unfolds a tree into situations: a node, with as much of the past as matters to it.

One node can sit on many paths. If nothing on the way changes what it is worth, it is its own situation, and
is solved once. Otherwise it becomes one `Step` for each state of knowledge that bears on the uncertainties
below it and, under a utility that depends on wealth, for each amount of cash so far.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from itertools import repeat, starmap
from operator import or_
from typing import TypeAlias, TypeVar

from dtree.analysis.inference import Network
from dtree.errors import DtreeError, LimitError, ModelError, quote
from dtree.model.formula import first_failure, in_scenario
from dtree.model.inputs import Inputs
from dtree.model.nodes import Fork
from dtree.model.operations import Value, choose_where
from dtree.model.probability import TOLERANCE
from dtree.model.traversal import place_of
from dtree.model.utility import Utility

MAX_SITUATIONS = 1_000_000
_EXACT = 2.0**200

State = TypeVar("State", bound=Hashable)


class Step:
    """A node in one situation, with its numbers evaluated. It has a node's columns, to roll back alike."""

    __slots__ = ("cash", "children", "impossible", "last", "node", "payoffs", "probabilities")
    ready = True

    node: Fork
    payoffs: Sequence[Value]
    probabilities: Sequence[Value] | None
    children: Sequence["Situation | None"]
    last: bool
    impossible: Value
    """Whether the evidence so far cannot happen, so that some of the numbers are only stand-ins."""
    cash: Value
    """The total so far. Set only under a utility that depends on wealth."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def labels(self) -> tuple[str, ...]:
        return self.node.labels


Situation: TypeAlias = Fork | Step


def node_of(situation: Situation) -> Fork:
    return situation.node if isinstance(situation, Step) else situation


def payoffs_of(situation: Situation, inputs: Inputs) -> Sequence[Value]:
    return situation.payoffs if isinstance(situation, Step) else inputs.payoffs(situation)


def probabilities_of(situation: Situation, inputs: Inputs) -> Sequence[Value] | None:
    """None at a decision."""
    return situation.probabilities if isinstance(situation, Step) else inputs.probabilities(situation)


def unfold(inputs: Inputs) -> Sequence[Situation]:
    """Every situation, children first, so the root is last. Its shape does not depend on scenario values."""
    model = inputs.model
    situations = by_knowledge(inputs) if model.uncertainties else model.forks
    if model.utility and model.utility.depends_on_wealth:
        return by_cash(situations, inputs, model.utility)
    return situations


def by_knowledge(inputs: Inputs) -> list[Situation]:
    network, forks = Network(inputs), inputs.model.forks
    ahead: dict[Fork | None, int] = {None: 0}
    for node in forks:
        own = network.field[node.uncertainty] if node.uncertainty else 0
        ahead[node] = reduce(or_, map(ahead.__getitem__, node.children), own)

    # The steps that a parent has asked for: by node, by which uncertainties were seen, by their outcomes.
    asked: dict[Fork, dict[int, dict[int, Step]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(Step))
    )
    if forks:
        asked[forks[-1]][0][0] = Step()
    found: list[Situation] = []
    gaps: list[tuple[Step, str, Value]] = []
    count = 0
    for node in reversed(forks):
        if not ahead[node]:
            found.append(node)
            continue
        payoffs, uncertainty = inputs.payoffs(node), node.uncertainty
        field = network.field[uncertainty] if uncertainty else 0
        for seen, steps in asked.pop(node).items():
            evidence = list(steps)
            columns: list[Iterable[Situation | None]] = []
            for label, child in zip(node.labels, node.children):
                if child is None or not ahead[child]:
                    columns.append(repeat(child))
                    continue
                keep = network.relevant(ahead[child], seen | field)
                old, new = keep & ~field, network.codes[uncertainty][label] & keep if uncertainty else 0
                wanted = asked[child][keep]
                count -= len(wanted)
                columns.append([wanted[known & old | new] for known in evidence])
                count += len(wanted)
                _check_count(count, "states of knowledge", "Use fewer tests, or tests with fewer results.")
            odds: Iterable[Sequence[Value] | None] = repeat(inputs.probabilities(node))
            impossible: Iterable[Value] = repeat(False)
            if uncertainty:
                posterior, impossible = network.posterior(uncertainty, seen, evidence)
                for outcome in sorted(posterior.keys() - node.labels):
                    gaps += zip(steps.values(), repeat(outcome), posterior[outcome])
                odds = zip(*map(posterior.__getitem__, node.labels))
            rows = repeat(node.children) if node.last else zip(*columns)
            for step, children, chances, cannot_happen in zip(steps.values(), rows, odds, impossible):
                step.node, step.last, step.payoffs = node, node.last, payoffs
                step.children, step.probabilities, step.impossible = children, chances, cannot_happen
            found += steps.values()
    if gaps:
        _close_gaps(found, gaps, inputs)
    return found[::-1]


def _reached(parents_first: Sequence[Situation], inputs: Inputs) -> dict[Situation | None, Value]:
    """Whether any choices can lead to each situation, in each scenario."""
    reached: dict[Situation | None, Value] = defaultdict(bool, {parents_first[0]: True})
    for situation in parents_first:
        for child, p in zip(situation.children, probabilities_of(situation, inputs) or repeat(1.0)):
            reached[child] = reached[child] | reached[situation] & (p > 0)
    return reached


def _close_gaps(
    parents_first: Sequence[Situation], gaps: Iterable[tuple[Step, str, Value]], inputs: Inputs
) -> None:
    """An outcome may lack a branch if it cannot happen there, or if no path that can happen gets there."""
    reached = _reached(parents_first, inputs)
    for step, outcome, p in gaps:
        lost = p >= TOLERANCE
        if (index := first_failure(lost & reached[step] ^ True)) is not None:
            cause = f"{quote(outcome)} has probability {in_scenario(p, index):.6g} here, but no branch"
            raise ModelError(cause, "Add a branch for it.", inputs.place(step.node))
        step.impossible = step.impossible | lost
        step.probabilities = [own + lost * p / len(step.children) for own in step.probabilities or ()]


def split(
    situations: Sequence[Situation],
    inputs: Inputs,
    start: State,
    advance: Callable[[Step, State], Iterable[State]],
    what: str,
) -> list[Step]:
    """Copy each situation for each state it is reached in. `advance` gives the state after each branch."""
    asked: dict[Situation, dict[State, Step]] = defaultdict(lambda: defaultdict(Step))
    if situations:
        asked[situations[-1]][start] = Step()
    found: list[Step] = []
    count = -len(situations)
    for situation in reversed(situations):
        node, impossible = node_of(situation), getattr(situation, "impossible", False)
        payoffs, probabilities = payoffs_of(situation, inputs), probabilities_of(situation, inputs)
        count += len(asked[situation])
        _check_count(count, what, "Shorten the tree, or let more of its paths come to the same amounts.")
        for state, step in asked.pop(situation).items():
            step.node, step.last, step.impossible = node, node.last, impossible
            step.payoffs, step.probabilities = payoffs, probabilities
            if hasattr(situation, "cash"):
                step.cash = situation.cash
            after = zip(situation.children, advance(step, state))
            step.children = [child and asked[child][later] for child, later in after]
            found.append(step)
    return found[::-1]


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
    reached = _reached(steps[::-1], inputs)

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


def _check_count(count: int, what: str, hint: str) -> None:
    if count > MAX_SITUATIONS:
        raise LimitError(f"the tree's nodes are met with more than {MAX_SITUATIONS:,} {what}", hint)
