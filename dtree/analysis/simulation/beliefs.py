"""What a path tells a decider who never sees the draws.

If the chance of an outcome depends on a random variable, then seeing the outcome is evidence about that
variable. By Bayes' rule each draw then counts in proportion to the chance of the path in that draw. So a
shared subtree is split by the evidence that leads to it, but only by evidence about variables that matter
to a decision ahead. Under a utility, a random payoff along the way weighs the draws too.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import partial, reduce
from operator import or_
from random import Random
from typing import NamedTuple

import numpy as np

from dtree.analysis.situations import Situation, Step, split
from dtree.analysis.unfolding import unfold
from dtree.analysis.what_if.arrays import deciding_nodes
from dtree.errors import LimitError
from dtree.model.formula import Amount, names_in
from dtree.model.inputs import Inputs
from dtree.model.model import Model
from dtree.model.nodes import Decision, Fork
from dtree.model.operations import Value
from dtree.model.uncertainty import Uncertainty
from dtree.model.variables import base_amount, dependency_order

_State = tuple[tuple[int, int], ...]
"""For each group of variables, a fingerprint of the evidence about it, in whatever order it came."""


class Belief(NamedTuple):
    """On reaching a decision: the log of each draw's weight, and the cash so far that bears on the choice."""

    log_weight: Value = 0.0
    cash: Value = 0.0


class Evidence:
    """Which random variables each node tells of, and which matter to it. A set of them is a mask of bits."""

    def __init__(self, model: Model, random: Collection[str]) -> None:
        self._random = list(random)
        self._masks = {name: 1 << bit for bit, name in enumerate(random)}
        uses = {name: names_in(base_amount(x)) for name, x in model.variables.items() if name not in random}
        for name in dependency_order(uses, "variables"):
            if name in uses:
                self._masks[name] = reduce(or_, map(self._masks.__getitem__, uses[name]), 0)

        # A posterior may draw on any table that is linked to its own.
        network = {u: [u, *u.given] for u in model.uncertainties.values()}
        bits = {uncertainty: 1 << bit for bit, uncertainty in enumerate(network)}
        self._tables: dict[Uncertainty | None, int] = {None: 0}
        self._lone: set[Uncertainty | None] = set()
        for linked in _joined(sum(map(bits.__getitem__, family)) for family in network.values()):
            members = [uncertainty for uncertainty, bit in bits.items() if bit & linked]
            mask = self._mask(p for member in members for row in member.rows.values() for p in row)
            self._tables |= dict.fromkeys(members, mask)
            self._lone.update(members if len(members) == 1 else ())

        self._by_wealth = bool(model.utility and model.utility.depends_on_wealth)
        self._by_payoff = bool(model.utility) and not self._by_wealth
        told = {self._told_by(node) for node in model.forks}
        if self._by_payoff:
            told |= {self._mask([amount]) for node in model.forks for amount in node.payoffs}
        self._groups = _joined(told)
        if self._by_wealth and self._groups:
            self._groups = [(1 << len(random)) - 1]
        self._matter: dict[Fork | None, int] = {}
        if self._groups:
            ahead: dict[Fork | None, int] = {None: 0}
            for node in model.forks:
                own = -1 if self._by_wealth else self._mask(node.payoffs) | self._told_by(node)
                ahead[node] = reduce(or_, map(ahead.__getitem__, node.children), own)
            self._matter = {node: ahead[node] for node in deciding_nodes(model.forks)}
        self.splits = bool(self._matter) and any(map(self._informs, model.forks))
        """Whether any decision comes after evidence that matters to it."""

    def used(self, model: Model) -> list[str]:
        """The random variables that reach the tree."""
        mask = reduce(or_, (self._mask(node.payoffs) | self._told_by(node) for node in model.forks))
        return [name for name in self._random if self._masks[name] & mask]

    def unfold(self, inputs: Inputs) -> tuple[Sequence[Situation], dict[Situation, Belief]]:
        """The situations, and the belief at each decision at which the draws do not all count alike."""
        situations = unfold(inputs)
        if not self.splits:
            return situations, {
                s: Belief(0.0, s.cash) for s in situations if isinstance(s, Step) and self._by_wealth
            }
        tags: dict[Hashable, int] = defaultdict(partial(Random(0).getrandbits, 128))
        known = {0: Belief()}
        beliefs: dict[Situation, Belief] = {}

        def advance(step: Step, state: _State) -> Iterator[_State]:
            if isinstance(step.node, Decision):
                weights, cash = zip(Belief(), *(known[mark] for _, mark in state))
                beliefs[step] = Belief(sum(weights), step.cash if self._by_wealth else sum(cash))
            for branch, child in enumerate(step.node.children):
                matter = self._matter.get(child, 0)
                marks = {group: mark for group, mark in state if group & matter}
                for mask, key, p, paid in self._news(step, branch) if matter else ():
                    if (group := next(group for group in self._groups if group & mask)) & matter:
                        old = known[marks.get(group, 0)]
                        mark = marks[group] = marks.get(group, 0) + tags[key]
                        if mark not in known:
                            known[mark] = Belief(old.log_weight + np.log(p), old.cash + paid)
                yield tuple(sorted(marks.items()))

        start: _State = ()
        try:
            return split(situations, inputs, start, advance, "states of belief about the draws"), beliefs
        except LimitError as error:
            error.hint = "Let fewer different probabilities depend on the same random variables."
            raise

    def _news(self, step: Step, branch: int) -> Iterator[tuple[int, Hashable, Value, Value]]:
        """Each thing that a branch tells: of which variables, a name for it, its likelihood, its cash."""
        node = step.node
        if step.probabilities and np.ndim(p := step.probabilities[branch]):
            # Nodes with the same formulas share their arrays. Lone uncertainties share only the formulas.
            key: Hashable = id(p)
            if node.uncertainty and node.uncertainty in self._lone:
                key = node.uncertainty.rows[()], node.uncertainty.outcomes.index(node.labels[branch])
            yield self._told_by(node), key, p, 0.0
        if self._by_payoff and np.ndim(step.payoffs[branch]):
            yield self._mask([node.payoffs[branch]]), node.payoffs[branch], 1.0, step.payoffs[branch]

    def _informs(self, node: Fork) -> bool:
        told = self._told_by(node) | (self._mask(node.payoffs) if self._by_payoff else 0)
        matter = reduce(or_, (self._matter.get(child, 0) for child in node.children))
        return any(group & told and group & matter for group in self._groups)

    def _told_by(self, node: Fork) -> int:
        return self._tables[node.uncertainty] | (0 if node.ready else self._mask(node.probabilities or ()))

    def _mask(self, amounts: Iterable[Amount | None]) -> int:
        # An unknown name is reported, with its place, when the amount is evaluated.
        return reduce(or_, (self._masks.get(name, 0) for amount in amounts for name in names_in(amount)), 0)


def _joined(masks: Iterable[int]) -> list[int]:
    """Masks that overlap, merged until none do."""
    groups: list[int] = []
    for mask in filter(None, masks):
        groups = [*(g for g in groups if not g & mask), reduce(or_, (g for g in groups if g & mask), mask)]
    return groups
