"""Reads the best choices off a rollback of floats, with all ties."""

import math
from collections.abc import Sequence
from functools import cached_property

from attrs import frozen

from dtree.analysis.rollback import Rollback, roll_back
from dtree.analysis.situations import Situation, Step, node_of, payoffs_of, probabilities_of
from dtree.model.nodes import Decision, Fork, rebuild
from dtree.model.utility import expectation

TIE = 1e-12
"""Two alternatives tie if they differ by no more than this share of the payoffs that went into them."""


@frozen(eq=False, repr=False)
class Policy:
    rollback: Rollback

    def best(self, situation: Situation) -> Sequence[int]:
        """The indexes of a decision's best branches. None at a chance node, or after impossible evidence."""
        if not isinstance(node_of(situation), Decision) or situation in self.undefined:
            return ()
        gains = self._gains(situation)
        top = max(gains)
        close = [index for index, gain in enumerate(gains) if top - gain <= TIE * self._largest_size]
        if all(gains[index] == top for index in close):
            return close
        sizes = self._branch_sizes(situation, self._sizes.worths(situation))
        floor = sizes[gains.index(top)] + abs(getattr(situation, "cash", 0.0))
        return [index for index in close if top - gains[index] <= TIE * (sizes[index] + floor)]

    @cached_property
    def undefined(self) -> set[Situation | None]:
        """Situations with no value, because they cannot happen and lack a posterior or a utility."""
        found: set[Situation | None] = set()
        model = self.rollback.inputs.model
        if not (model.uncertainties or model.utility):
            return found
        for step in self.rollback.situations:
            if isinstance(step, Step) and (step.impossible or not found.isdisjoint(step.children)):
                weights = step.probabilities or [1] * len(step.children)
                if step.impossible or any(p and child in found for p, child in zip(weights, step.children)):
                    found.add(step)
        return found

    @cached_property
    def deciding(self) -> set[Situation | None]:
        """Decisions, and the situations that can lead to one."""
        found: set[Situation | None] = set()
        for situation in self.rollback.situations:
            if isinstance(node_of(situation), Decision):
                found.add(situation)
            elif not found.isdisjoint(situation.children):
                odds = probabilities_of(situation, self.rollback.inputs) or ()
                if any(p and child in found for p, child in zip(odds, situation.children)):
                    found.add(situation)
        return found

    def expected_value(self) -> float:
        """The mean payoff of following the best choices, the first of any tie."""
        inputs = self.rollback.inputs

        def rule(situation: Situation, worths: list[float]) -> float:
            p = probabilities_of(situation, inputs)
            return worths[(self.best(situation) or [0])[0]] if p is None else float(expectation(p, worths))

        return float(roll_back(inputs, self.rollback.situations, rule).value)

    def pruned(self) -> Fork | None:
        """The tree without its clipped branches. Subtrees that come out alike stay shared."""
        made: dict[Situation | None, Fork | None] = {None: None}
        alike: dict[object, Fork] = {}
        for situation in self.rollback.situations:
            node, best = node_of(situation), self.best(situation)
            children = tuple(map(made.__getitem__, situation.children))
            key = node, tuple(best), tuple(children[index] for index in best) or children
            if key not in alike:
                copy = node if children == node.children else rebuild(node, node.payoffs, children)
                if 0 < len(best) < len(children):
                    branches = copy.branches
                    copy = Decision(node.name, [branches[index] for index in best])
                alike[key] = copy
            made[situation] = alike[key]
        return made[self.rollback.root]

    def _gains(self, situation: Situation) -> list[float]:
        sign = self.rollback.inputs.model.sign
        return [sign * worth for worth in self.rollback.worths(situation)]

    @cached_property
    def _largest_size(self) -> float:
        """A bound on every size, which spares the pass for `_sizes` unless there is a near tie."""
        inputs = self.rollback.inputs
        forks = inputs.model.forks
        return 3 * sum([node.size if node.ready else math.hypot(*inputs.payoffs(node)) for node in forks])

    @cached_property
    def _sizes(self) -> Rollback:
        """Each value again with no minus signs: the scale of its rounding error."""
        inputs = self.rollback.inputs

        def rule(situation: Situation, worths: list[float]) -> float:
            sizes, p = self._branch_sizes(situation, worths), probabilities_of(situation, inputs)
            if p is not None:
                return float(expectation(p, sizes))
            gains = self._gains(situation)
            return sizes[gains.index(max(gains))]

        return roll_back(inputs, self.rollback.situations, rule)

    def _branch_sizes(self, situation: Situation, worths: list[float]) -> list[float]:
        payoffs = payoffs_of(situation, self.rollback.inputs)
        return [worth - payoff + abs(payoff) for worth, payoff in zip(worths, payoffs)]
