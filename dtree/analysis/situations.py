"""A situation is a node, with as much of the past as matters to it.

One node can sit on many paths. If nothing on the way changes what it is worth, it is its own situation, and
is solved once. Otherwise it becomes one `Step` for each state of knowledge that bears on the uncertainties
below it and, under a utility that depends on wealth, for each amount of cash so far.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat
from typing import TypeAlias, TypeVar

from dtree.errors import LimitError
from dtree.model.inputs import Inputs
from dtree.model.nodes import Fork
from dtree.model.operations import Value

MAX_SITUATIONS = 1_000_000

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


def reachable(parents_first: Sequence[Situation], inputs: Inputs) -> dict[Situation | None, Value]:
    """Whether any choices can lead to each situation, in each scenario."""
    reached: dict[Situation | None, Value] = defaultdict(bool, {parents_first[0]: True})
    for situation in parents_first:
        for child, p in zip(situation.children, probabilities_of(situation, inputs) or repeat(1.0)):
            reached[child] = reached[child] | reached[situation] & (p > 0)
    return reached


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
        check_count(count, what, "Shorten the tree, or let more of its paths come to the same amounts.")
        for state, step in asked.pop(situation).items():
            step.node, step.last, step.impossible = node, node.last, impossible
            step.payoffs, step.probabilities = payoffs, probabilities
            if hasattr(situation, "cash"):
                step.cash = situation.cash
            after = zip(situation.children, advance(step, state))
            step.children = [child and asked[child][later] for child, later in after]
            found.append(step)
    return found[::-1]


def check_count(count: int, what: str, hint: str) -> None:
    if count > MAX_SITUATIONS:
        raise LimitError(f"the tree's nodes are met with more than {MAX_SITUATIONS:,} {what}", hint)
