"""The best policy in each of many scenarios at once, with ties judged as `solve` judges them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import mul
from typing import NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from dtree.analysis.grid import Floats
from dtree.analysis.policy import TIE
from dtree.analysis.rollback import Values, optimal, roll_back, roll_model, sum_arrays
from dtree.analysis.situations import Situation, Step, node_of, probabilities_of, unfold
from dtree.analysis.what_if import branch_names
from dtree.errors import AnalysisError, ModelError
from dtree.model.formula import Amount, when
from dtree.model.inputs import Inputs
from dtree.model.model import Model
from dtree.model.nodes import Decision, Fork
from dtree.model.operations import Value, choose_where
from dtree.model.traversal import bulk_allocation

MOST_FLOATS = 1 << 25
"""Scenarios go through the rollback in batches that hold about this many numbers."""

Flags = NDArray[np.bool_]
Arrivals = dict[Situation, list[tuple[Situation, int, Flags]]]
"""For each situation: a parent, its branch, and the scenarios in which the policy comes that way."""


class Contest(NamedTuple):
    """A decision's branches, in rows, over the scenarios, in columns."""

    gains: Floats
    tolerance: Floats
    """How far a branch may fall short of the best, and still tie."""
    chosen: Flags
    """The best branches. None is chosen where the policy does not reach the decision."""


@frozen(eq=False, repr=False)
class Batch:
    """One rollback. Decisions are known by their index in `situations`, which is the same in every batch."""

    situations: Sequence[Situation]
    value: Floats
    alternatives: Floats
    """A row for each branch of the root, if that is a decision."""
    contests: dict[int, Contest]
    """The decisions that the policy reaches in any scenario, earliest first."""
    _arrivals: Arrivals

    def choices(self, column: int) -> dict[int, tuple[int, ...]]:
        """The policy in one scenario: the best branches of each decision that it reaches."""
        found = ((index, contest.chosen[:, column].nonzero()[0]) for index, contest in self.contests.items())
        return {index: tuple(best.tolist()) for index, best in found if len(best)}

    def path_to(self, index: int, column: int) -> tuple[str, ...]:
        """The branches by which one scenario's policy comes to a decision."""
        path: list[str] = []
        situation = self.situations[index]
        while situation is not self.situations[-1]:
            situation, branch, _ = next(link for link in self._arrivals[situation] if link[2][column])
            path += branch_names(situation, [branch])
        return tuple(path[::-1])


class Scenarios:
    """Solves a model for arrays of some variables. What they do not touch is worked out only once."""

    def __init__(self, model: Model, names: Sequence[str], *, first_only: bool = False) -> None:
        if first_only and not isinstance(model.tree, Decision):
            hint = "Follow the whole policy."
            raise AnalysisError("the tree does not start with a decision, so it has no first choice", hint)
        self.model, self.names = model, names
        self._last: Inputs | None = None
        self._fixed_values: Values = {}
        self._fixed_sizes: Values = {None: 0.0}
        self._fixed_branches: dict[Situation, tuple[list[Value], list[Value]]] = {}
        self._deciding: set[Fork | None] = set()
        for node in model.forks[-1:] if first_only else model.forks:
            if isinstance(node, Decision) or not self._deciding.isdisjoint(node.children):
                self._deciding.add(node)

    @cached_property
    def branches(self) -> int:
        """How many branches a rollback works through."""
        situations: Sequence[Situation] = self.model.forks
        if self.model.uncertainties or self.model.utility:
            inputs = Inputs(self.model)
            pairs = {name: np.full(2, inputs.variables[name]) for name in self.names}
            with np.errstate(all="ignore"):
                situations = unfold(Inputs(self.model, pairs))
        return sum(len(situation.children) for situation in situations)

    def batches(self, *columns: Floats, overlap: int = 0) -> Iterator[tuple[int, Batch]]:
        """Each batch with the place at which it starts. `columns` holds the values of each variable."""
        size = min(max(MOST_FLOATS // (2 * self.branches + len(self.model.variables)), 16), 10_000)
        for start in range(0, len(columns[0]) - overlap, size - overlap):
            scenarios = {name: column[start : start + size] for name, column in zip(self.names, columns)}
            with bulk_allocation(), np.errstate(all="ignore"):
                try:
                    batch = self._solve(scenarios)
                except ModelError as error:
                    raise blame(error, self.model, scenarios) from None
            yield start, batch

    def _solve(self, scenarios: Mapping[str, Floats]) -> Batch:
        count, sign = len(scenarios[self.names[0]]), self.model.sign
        if not self.model.forks:
            value = np.full(count, roll_model(self.model, scenarios).value)
            return Batch([], value, np.empty((0, count)), {}, {})
        inputs = self._last = Inputs(self.model, scenarios, like=self._last)
        situations, best = unfold(inputs), optimal(inputs)
        values, sizes, branches = {**self._fixed_values}, {**self._fixed_sizes}, {**self._fixed_branches}

        def branch_size(worth: Value, payoff: Amount, child: Situation | None) -> Value:
            """A worth with no minus signs: the scale of its rounding error."""
            if child is None:
                return abs(worth)
            return abs(worth - values[child]) + sizes[child] if payoff else sizes[child]

        def rule(situation: Situation, worths: list[Value]) -> Value:
            value = best(situation, worths)
            if not self._deciding:
                return value
            parts = [*map(branch_size, worths, node_of(situation).payoffs, situation.children)]
            if (p := probabilities_of(situation, inputs)) is None:
                branches[situation] = worths, parts
                size = parts[0]
                for worth, part in zip(worths[1:], parts[1:]):
                    size = choose_where(worth == value, part, size)
            else:
                size = sum_arrays(map(mul, p, parts))
            sizes[situation] = size
            return value

        roll_back(inputs, [s for s in situations if s not in values], rule, values)
        if not self._fixed_values:
            fixed = [s for s in situations if type(values[s]) is float and not isinstance(s, Step)]
            self._fixed_values = {s: values[s] for s in [None, *fixed]}
            self._fixed_sizes |= {s: sizes[s] for s in fixed if s in sizes}
            self._fixed_branches = {s: branches[s] for s in fixed if s in branches}

        root = situations[-1]
        alternatives = rows(branches[root][0] if root in branches else [], count)

        def contest(decision: Situation, reached: Flags) -> Contest:
            worths, parts = branches[decision]
            gains, tolerance = sign * rows(worths, count), rows(parts, count)
            tolerance += sizes[decision] + abs(getattr(decision, "cash", 0.0))
            tolerance *= TIE
            return Contest(gains, tolerance, (sign * values[decision] - gains <= tolerance) & reached)

        followed = self._follow(inputs, situations, count, contest)
        return Batch(situations, np.full(count, values[root]), alternatives, *followed)

    def _follow(
        self,
        inputs: Inputs,
        situations: Sequence[Situation],
        count: int,
        contest: Callable[[Situation, Flags], Contest],
    ) -> tuple[dict[int, Contest], Arrivals]:
        """From the root on, along the best choices and the outcomes that can happen."""
        reach: dict[Situation, Flags] = {situations[-1]: np.ones(count, bool)} if self._deciding else {}
        arrivals: Arrivals = defaultdict(list)
        contests: dict[int, Contest] = {}
        for index in reversed(range(len(situations))):
            if (reached := reach.pop(situation := situations[index], None)) is None:
                continue
            if (odds := probabilities_of(situation, inputs)) is None:
                contests[index] = contest(situation, reached)
                flows = list(contests[index].chosen)
            else:
                flows = [reached if (p > 0) is True else reached & (p > 0) for p in odds]
            for branch, (child, flow) in enumerate(zip(situation.children, flows)):
                if child and node_of(child) in self._deciding and (flow is reached or np.count_nonzero(flow)):
                    arrivals[child].append((situation, branch, flow))
                    reach[child] = reach[child] | flow if child in reach else flow
        return contests, arrivals


def rows(values: Sequence[Value], count: int) -> Floats:
    """Floats and arrays as the rows of one table."""
    table = np.empty((len(values), count))
    for index, value in enumerate(values):
        table[index] = value
    return table


def blame(error: ModelError, model: Model, scenarios: Mapping[str, Floats]) -> ModelError:
    """The error of the first scenario that fails, with that scenario's values if the message lacks them."""
    low, high = 0, len(next(iter(scenarios.values())))
    while high - low > 1:
        middle = (low + high) // 2
        try:
            roll_model(model, {name: column[low:middle] for name, column in scenarios.items()})
            low = middle
        except ModelError:
            high = middle
    try:
        roll_model(model, {name: column[low:high] for name, column in scenarios.items()})
    except ModelError as first:
        missing = {name: float(column[low]) for name, column in scenarios.items()}
        missing = {name: x for name, x in missing.items() if f" {name} = " not in first.cause}
        if missing:
            first.cause += f", that is,{when(missing)}" if " when " in first.cause else when(missing)
        return first
    return error
